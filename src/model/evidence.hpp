#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/activity.hpp"
#include "model/checks.hpp"
#include "model/collectives.hpp"
#include "model/device.hpp"
#include "model/event.hpp"
#include "model/host_call.hpp"
#include "model/kernel_exception.hpp"
#include "model/launch.hpp"
#include "model/machine.hpp"
#include "model/memory.hpp"
#include "model/observation.hpp"
#include "model/origin.hpp"
#include "model/rerun.hpp"
#include "model/situation.hpp"
#include "model/stacks.hpp"
#include "model/time_use.hpp"

namespace gpudoctor {

/// A call that failed, with its repeats.
struct Failure {
  FixedWord call;
  int code = 0;       ///< in today's numbering; the driver and the runtime share one
  FixedWord name;     ///< "CUDA_ERROR_OUT_OF_MEMORY", "CUBLAS_STATUS_ALLOC_FAILED"
  FixedWord library;  ///< whose code it is: empty for CUDA itself, else "cuBLAS", "NCCL", ...
  std::uint64_t count = 1;
  Moment time;
  Site site;
  std::optional<Quote> quote;  ///< set where it was read from text
  /// The lines of some repeats: the last one before each new kind of failure in the log.
  std::vector<std::uint64_t> repeat_lines;
  bool code_inferred = false;    ///< the text describes the error in words of its own
  std::string driver_message;    ///< the driver's own explanation
  std::optional<Launch> launch;  ///< the launch that it refused
  std::optional<Shortage> shortage;
  bool allocated_afterwards = false;  ///< after the last repeat
  bool launched_afterwards = false;
  bool succeeded_afterwards = false;  ///< the same call did
  bool by_profile = false;   ///< the recorder refused it for the run's profile, not the driver
  bool by_pool = false;      ///< a framework's allocator gave up, and not the driver
  std::optional<Copy> copy;  ///< the copy or fill that was refused
  std::optional<LibraryCall> library_call;
  bool from_dump = false;  ///< no call returned it, because the driver aborted the program
};

/// A kernel did something wrong, or ran too long.
bool is_kernel_fault(const Failure& failure);

/// The evidence about one process. In a log, that is one rank, or all lines that name no rank.
struct Process {
  ProcessId id;
  std::optional<int> job_size;  ///< how many ranks its launcher started
  bool recorded = false;        ///< the recorder ran inside it
  bool cuda_started = false;
  bool forked_after_init = false;
  std::vector<Failure> failures;
  std::vector<Event> events;
  std::uint64_t launches = 0;
  std::vector<KernelTotal> kernels;  ///< the most launched
  std::vector<Launch> suspects;      ///< what may have been running when a kernel faulted
  std::optional<KernelException> exception;
  std::optional<HostFault> host_fault;
  std::vector<RecentLaunch> last_launches;  ///< up to a fault, oldest first
  std::vector<SlowLaunch> slow_launches;
  std::vector<Launch> stale_launches;  ///< given a freed buffer as an argument
  std::vector<Overrun> overruns;
  /// The first launch of each stream that was not seen to finish before the process or context
  /// ended.
  std::vector<Launch> unfinished_launches;
  /// The longest time that a thread was blocked on a full launch queue in which nothing finished.
  std::optional<double> blocked_on_queue_ms;
  bool uses_mps = false;  ///< so it also receives the faults of the GPU's other clients
  /// In a process that launched nothing, the longest that it computed without touching the GPU.
  std::optional<double> host_only_ms;
  Site cuda_started_at;  ///< set with `host_only_ms`
  MemoryUse memory;
  std::optional<GuardCoverage> guard;
  std::vector<std::string> gaps;     ///< what the recorder lost; any of these lowers confidence
  std::vector<std::string> caveats;  ///< what else the reader should know of how it was recorded
  std::optional<Activity> activity;
  std::vector<Communicator> communicators;
  Stacks stacks;  ///< during the run's stall, or at the time of `status`
  std::optional<TimeUse> time_use;
  // The rest is recorded only under --why wrong and --why nan.
  std::vector<KernelUse> kernel_uses;    ///< in the order of their first launches
  std::vector<Launch> sampled_launches;  ///< the first few from each call site
  std::vector<Site> printed_sites;       ///< the lines that compute-sanitizer named
  std::vector<StreamConflict> stream_conflicts;
  bool lost_stream_order = false;
  std::vector<FrameworkCheck> framework_checks;
  std::optional<NonFiniteOrigin> non_finite;
};

/// It printed that a collective timed out.
inline bool has_timed_out(const Process& process) {
  return std::ranges::count(process.events, EventKind::collective_timed_out, &Event::kind) != 0;
}

inline bool printed_infinity(const Process& process) {
  return std::ranges::count(process.events, EventKind::infinity_printed, &Event::kind) != 0;
}

inline bool printed_non_finite(const Process& process) {
  return printed_infinity(process) || std::ranges::any_of(process.events, [](const Event& event) {
           return event.kind == EventKind::nan_printed ||
                  event.kind == EventKind::loss_printed_as_nan;
         });
}

struct ProgramExit {
  std::optional<int> code;
  std::optional<int> signal;
  bool deadline_passed = false;  ///< gpudoctor stopped it

  [[nodiscard]] bool succeeded() const { return code == 0; }
};

/// The times of a program's repeats after its warm-up. They are for reports, and no rule reads
/// them.
struct Repeats {
  std::vector<double> wall_ms;
  std::vector<double> kernel_ms;
};

/// One run of a program, one set of logs, or one probe of a machine. Rules read nothing else.
struct Evidence {
  std::vector<Device> devices;
  std::vector<Process> processes;
  std::optional<Machine> machine;
  Observations observations;
  std::optional<ProgramExit> exit;  ///< absent for logs, probes and a program that still runs
  bool told_to_stop = false;        ///< SIGTERM arrived while it ran
  std::optional<double> wall_ms;
  Repeats repeats;
  std::optional<Budget> budget;
  std::optional<Device> profile;  ///< the card whose limits, memory and watchdog were applied
  std::optional<double> hang_after_ms;
  bool pinpointed = false;
  bool wanted_core_dump = false;
  std::map<std::string, double> swept;  ///< this run's point in a sweep
  /// Set on a rerun that gave one allocation extra room, to see whether the fault goes away.
  std::optional<std::uint64_t> padded_allocation;
  /// Set on a rerun of a single kernel with these buffers made longer, for the same purpose.
  ExtraElements extra_elements;
  Situation situation;
  std::optional<Quote> last_error;   ///< the error with which the output ends, whatever its kind
  std::vector<std::string> caveats;  ///< what the reader should know of how it was collected
  std::string not_examined;          ///< why gpudoctor could not watch the program, or empty
  std::optional<Stall> stall;        ///< one that is over is kept only if the program passed
  std::vector<GpuUnderLoad> under_load;
  std::optional<Questions> questions;  ///< set on the first run of --why wrong or --why nan
  std::vector<CheckPlan> checks;
  std::string check_failure;  ///< why a checker did not do all that was planned, or empty
  bool interrupted = false;   ///< a signal that ends a job arrived while it ran
  std::optional<std::uint64_t> output_bytes;  ///< set if standard output was searched for NaN

  /// A rerun under a checker. Only the checker's findings count.
  [[nodiscard]] bool is_check() const { return !checks.empty() && !questions; }
  /// The figures of a rerun do not count. Unless it is a check, only the cause that asked for it
  /// reads it.
  [[nodiscard]] bool is_rerun() const {
    return padded_allocation || !extra_elements.empty() || is_check();
  }
  [[nodiscard]] bool succeeded() const { return exit && exit->succeeded(); }
  [[nodiscard]] bool was_stopped() const { return exit && exit->deadline_passed; }
  [[nodiscard]] bool failed_with(int code) const {
    return std::ranges::any_of(processes, [&](const Process& process) {
      return std::ranges::count(process.failures, code, &Failure::code) > 0;
    });
  }
};

}  // namespace gpudoctor
