#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "model/device.hpp"
#include "model/moment.hpp"
#include "model/origin.hpp"
#include "model/severity.hpp"

namespace gpudoctor {

using NoData = std::monostate;

/// An error report of NVIDIA's kernel module.
struct Xid {
  int number = 0;
  std::string gpu;   ///< its PCI address, as the line gives it
  std::string text;  ///< what follows the number
  std::optional<std::uint64_t> age_s;

  /// An NVLink error that the GPU corrected.
  [[nodiscard]] bool is_nonfatal() const { return text.find("Nonfatal") != std::string::npos; }
  /// For Xid 154, what the GPU now needs, numbered as by NVML. 0 is nothing.
  [[nodiscard]] std::optional<int> recovery_action() const;
};

/// What went wrong with a kernel, and where, as far as the source says.
struct KernelError {
  std::string kernel;
  std::string file;
  std::optional<int> line;
  std::string function;
  std::string module;
  std::optional<Dim3> block;
  std::optional<Dim3> thread;
  std::string address;  ///< "4 bytes after the nearest allocation"
  // The rest comes from compute-sanitizer.
  std::string access;                       ///< "read" or "write", in any case
  std::string space;                        ///< "global", "shared" or "local"
  std::optional<std::uint64_t> at;          ///< the address
  std::optional<std::uint64_t> allocation;  ///< where the nearest one starts
  std::optional<std::uint64_t> allocation_bytes;
  /// The other access of a race. Otherwise the kernel's own line, if `kernel` is a function that it
  /// called.
  std::string other_access;
  std::string other_function;
  std::string other_file;
  std::optional<int> other_line;
};

struct SharedMemoryRequest {
  std::string kernel;
  std::uint64_t required_bytes = 0;
  std::uint64_t limit_bytes = 0;
};

struct LibraryFile {
  std::string name;
  std::string loaded_from;
  std::string installed_at;  ///< a copy that the loader does not find
  std::string found;         ///< its version
  std::string needed;
};

/// A package or a tool whose version does not suit another's.
struct Versions {
  std::string name;
  std::string found;
  std::string needed;
};

/// The innermost line of the user's own code in a traceback.
struct SourceLine {
  std::string file;
  std::optional<int> line;
  std::string function;
};

struct CudaVersions {
  std::string toolkit;
  std::string driver;
  std::string last_for_gpu;  ///< the newest toolkit that can build for the GPU
};

struct BoundDriver {
  std::string name;  ///< the kernel driver that has the GPU, if one does
};

struct NodePath {
  std::string path;
};

struct VisibleDevices {
  std::string value;
};

/// What NVML says that a GPU needs.
struct Recovery {
  int action = 0;  ///< a nvmlDeviceGpuRecoveryAction_t
};

struct DriverCall {
  FixedWord name;
};

/// A library printed which argument it refused.
struct RefusedArgument {
  std::string routine;  ///< "SGEMM", "cusparseSpMV"
  int number = 0;
  std::string name;
  std::string reason;
};

using EventData = std::variant<NoData, Xid, KernelError, SharedMemoryRequest, LibraryFile, Versions,
                               SourceLine, CudaVersions, BoundDriver, NodePath, VisibleDevices,
                               Recovery, DriverCall, RefusedArgument>;

// Each kind with the type of its data. Pattern files and recordings use these names. After a
// rename, `released_names` in event.cpp must map the old name.
#define GPUDOCTOR_EVENT_KINDS(X)                 \
  /* What a program or a tool printed */         \
  X(assertion_failed, KernelError)               \
  X(access_out_of_bounds, KernelError)           \
  X(access_after_free, KernelError)              \
  X(access_misaligned, KernelError)              \
  X(shared_memory_race, KernelError)             \
  X(barrier_diverged, KernelError)               \
  X(read_uninitialised, KernelError)             \
  X(kernel_timed_out, NoData)                    \
  X(kernel_exception, NoData)                    \
  X(result_undefined, NoData)                    \
  X(memory_leaked, NoData)                       \
  X(shared_memory_exceeded, SharedMemoryRequest) \
  X(argument_refused, RefusedArgument)           \
  X(grid_too_large, NoData)                      \
  X(block_too_large, NoData)                     \
  X(grid_empty, NoData)                          \
  X(too_many_registers, NoData)                  \
  X(no_code_for_gpu, NoData)                     \
  X(compiler_lacks_architecture, NoData)         \
  X(gpu_lacks_feature, NoData)                   \
  X(library_version_differs, LibraryFile)        \
  X(built_without_cuda, Versions)                \
  X(cpu_build_in_use, Versions)                  \
  X(extension_abi_differs, Versions)             \
  X(toolkit_differs_from_framework, Versions)    \
  X(toolkit_missing, LibraryFile)                \
  X(host_compiler_missing, LibraryFile)          \
  X(host_compiler_rejected, Versions)            \
  X(library_shadowed, LibraryFile)               \
  X(engine_version_differs, NoData)              \
  X(driver_unresponsive, NoData)                 \
  X(encoder_sessions_exhausted, NoData)          \
  X(weights_do_not_fit, NoData)                  \
  X(kv_cache_does_not_fit, NoData)               \
  X(tensors_on_different_devices, SourceLine)    \
  X(values_not_finite, NoData)                   \
  X(loss_printed_as_nan, NoData)                 \
  X(nan_printed, NoData)                         \
  X(infinity_printed, NoData)                    \
  X(fell_back_to_cpu, NoData)                    \
  X(collectives_differ, NoData)                  \
  X(rank_unreachable, NoData)                    \
  X(port_in_use, NoData)                         \
  X(peer_access_failed, NoData)                  \
  X(mpi_lacks_cuda, NoData)                      \
  X(no_gpu_found, NoData)                        \
  X(forked_after_init, NoData)                   \
  X(collective_timed_out, NoData)                \
  X(shared_host_memory_full, NoData)             \
  X(ranks_share_gpu, NoData)                     \
  X(exception_raised, NoData)                    \
  X(start_refused_for_memory, NoData)            \
  X(unnamed_failure, NoData)                     \
  X(unnamed_allocation_failure, NoData)          \
  X(unnamed_memory_shortage, NoData)             \
  X(killed_by_host, NoData)                      \
  X(killed_for_host_memory, NoData)              \
  X(killed_at_time_limit, NoData)                \
  X(advice_on_fragmentation, NoData)             \
  X(advice_on_assertions, NoData)                \
  X(advice_on_blocking, NoData)                  \
  /* What the recorder saw */                    \
  X(launch_never_made, KernelError)              \
  /* What keeps CUDA from starting */            \
  X(no_gpu_on_bus, NoData)                       \
  X(gpu_fell_off_bus, NoData)                    \
  X(gpu_unreachable, NoData)                     \
  X(gpu_lacks_power, NoData)                     \
  X(adapter_failed, NoData)                      \
  X(driver_not_installed, NoData)                \
  X(module_not_loaded, BoundDriver)              \
  X(module_rejected, NoData)                     \
  X(gpu_unsupported_by_driver, NoData)           \
  X(nouveau_bound, BoundDriver)                  \
  X(device_node_missing, NodePath)               \
  X(device_node_denied, NodePath)                \
  X(driver_library_missing, LibraryFile)         \
  X(driver_library_not_linked, NoData)           \
  X(stub_library_loaded, LibraryFile)            \
  X(compat_library_loaded, LibraryFile)          \
  X(driver_versions_differ, LibraryFile)         \
  X(container_without_gpu, NoData)               \
  X(container_hook_failed, NoData)               \
  X(container_toolkit_outdated, NoData)          \
  X(container_lost_gpu, NoData)                  \
  X(cdi_spec_missing, NoData)                    \
  X(pod_unscheduled, NoData)                     \
  X(devices_hidden, VisibleDevices)              \
  X(compute_prohibited, NoData)                  \
  X(exclusive_and_taken, NoData)                 \
  X(mig_without_instances, NoData)               \
  X(fabric_not_ready, NoData)                    \
  X(toolkit_newer_than_driver, CudaVersions)     \
  X(toolkit_dropped_gpu, CudaVersions)           \
  X(library_missing, LibraryFile)                \
  X(driver_call_hung, DriverCall)                \
  X(driver_call_crashed, DriverCall)             \
  /* The health of a GPU */                      \
  X(xid, Xid)                                    \
  X(gpu_needs_recovery, Recovery)                \
  X(gpu_not_in_fabric, NoData)                   \
  X(nvlink_failed, NoData)                       \
  X(ecc_uncorrected, NoData)                     \
  X(row_remap_pending, NoData)                   \
  X(row_remap_failed, NoData)                    \
  X(clocks_throttled, NoData)                    \
  X(link_degraded, NoData)                       \
  X(memory_bandwidth_low, NoData)                \
  X(host_link_bandwidth_low, NoData)             \
  X(memory_mostly_taken, NoData)

enum class EventKind {
#define GPUDOCTOR_ENUMERATOR(name, Data) name,
  GPUDOCTOR_EVENT_KINDS(GPUDOCTOR_ENUMERATOR)
#undef GPUDOCTOR_ENUMERATOR
};

/// Evidence that is not an error code. A log stated it, or a check of the machine found it.
struct Event {
  EventKind kind{};
  EventData data;
  std::optional<Quote> quote;  ///< from a log
  std::string seen;            ///< from a check: what it found, with paths and figures
  std::optional<int> device;
  Confidence confidence = Confidence::confirmed;  ///< lower where the words only suggest it
  /// Lower where the program got past it, or where it may not concern the user's program.
  Severity at_most = Severity::error;
  std::uint64_t count = 1;
  Moment time;

  /// The data, or an empty `Data` if the event has none of that type.
  template <typename Data>
  [[nodiscard]] Data as() const {
    const Data* own = std::get_if<Data>(&data);
    return own != nullptr ? *own : Data{};
  }
};

std::string_view to_string(EventKind kind);
std::optional<EventKind> event_kind_named(std::string_view name);

/// An event's data as text: a pattern's named groups, or the "details" of a recording.
using EventDetails = std::map<std::string, std::string, std::less<>>;

/// Skips the details that the kind does not have.
Event make_event(EventKind kind, const EventDetails& details);

/// The form in which a recording holds an event's kind and data.
struct StoredEvent {
  std::string name;
  EventDetails details;
};

StoredEvent stored_form(const Event& event);
/// Nothing for a kind that this release does not know.
std::optional<EventKind> kind_of(const StoredEvent& stored);

}  // namespace gpudoctor
