#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/origin.hpp"

namespace gpudoctor {

// Recordings and pattern files hold these names: add to them, rename none.
#define GPUDOCTOR_EVENT_KINDS(X)                   \
  /* What a program or a tool said */              \
  X(assertion_failed)                              \
  X(access_out_of_bounds)                          \
  X(access_after_free)                             \
  X(access_misaligned)                             \
  X(shared_memory_exceeded)                        \
  X(forked_after_init)                             \
  X(collective_timed_out)                          \
  X(no_code_for_gpu)                               \
  X(kernel_timed_out)                              \
  X(kernel_exception)                              \
  X(adapter_failed)                                \
  X(no_gpu_found)                                  \
  X(nvlink_failed)                                 \
  X(library_version_differs)                       \
  X(built_without_cuda)                            \
  X(shared_host_memory_full)                       \
  X(launch_limit_exceeded)                         \
  X(memory_leaked)                                 \
  X(result_undefined)                              \
  X(exception_raised)                              \
  X(unnamed_failure)                               \
  X(advice)                                        \
  X(killed_by_host)                                \
  /* What the recorder saw */                      \
  X(launch_never_made)                             \
  /* The chain from the bus to a running kernel */ \
  X(no_gpu_on_bus)                                 \
  X(gpu_fell_off_bus)                              \
  X(module_not_loaded)                             \
  X(module_rejected)                               \
  X(nouveau_bound)                                 \
  X(device_node_missing)                           \
  X(device_node_denied)                            \
  X(driver_library_missing)                        \
  X(stub_library_loaded)                           \
  X(compat_library_loaded)                         \
  X(driver_versions_differ)                        \
  X(container_without_gpu)                         \
  X(devices_hidden)                                \
  X(compute_prohibited)                            \
  X(exclusive_and_taken)                           \
  X(mig_without_instances)                         \
  X(fabric_not_ready)                              \
  X(toolkit_newer_than_driver)                     \
  X(library_missing)                               \
  X(driver_call_hung)                              \
  X(driver_call_crashed)                           \
  /* Health */                                     \
  X(xid)                                           \
  X(ecc_uncorrected)                               \
  X(row_remap_pending)                             \
  X(row_remap_failed)                              \
  X(clocks_throttled)                              \
  X(link_degraded)                                 \
  X(bandwidth_low)                                 \
  X(memory_mostly_taken)

enum class EventKind {
#define GPUDOCTOR_ENUMERATOR(name) name,
  GPUDOCTOR_EVENT_KINDS(GPUDOCTOR_ENUMERATOR)
#undef GPUDOCTOR_ENUMERATOR
};

/// A fact that is no error code: stated in a log, or seen on the machine.
struct Event {
  EventKind kind{};
  std::optional<Quote> quote;  ///< from a log
  std::string seen;            ///< from a check: what it saw, with paths and figures
  std::map<std::string, std::string> details;  ///< "kernel", "number", "required", "limit", ...
  std::uint64_t count = 1;
  std::uint64_t order = 0;  ///< on the scale of Failure::order
};

}  // namespace gpudoctor
