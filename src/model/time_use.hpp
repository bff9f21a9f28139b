#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/device.hpp"
#include "model/origin.hpp"

// Where a process's time went, under --why slow.

namespace gpudoctor {

/// What time is spent on.
namespace spent_on {
inline constexpr std::string_view kernel = "kernel";  ///< or a copy within the device
inline constexpr std::string_view other_ranks = "other-ranks";
inline constexpr std::string_view pinned_copy = "pinned-copy";
inline constexpr std::string_view pageable_copy = "pageable-copy";
inline constexpr std::string_view small_copy = "small-copy";
inline constexpr std::string_view sync = "sync";  ///< or a read of a single value
inline constexpr std::string_view launching = "launching";
inline constexpr std::string_view allocation = "allocation";
inline constexpr std::string_view compiling = "compiling";
inline constexpr std::string_view host_work = "host-work";
}  // namespace spent_on

/// The kinds of host work that the rules tell apart.
namespace host_kind {
inline constexpr std::string_view loads_itself = "loads_itself";
inline constexpr std::string_view loader_wait = "loader_wait";
inline constexpr std::string_view dataset_wait = "dataset_wait";  ///< in the program's own process
inline constexpr std::string_view file_wait = "file_wait";
inline constexpr std::string_view sleep_or_socket = "sleep_or_socket";
/// Launching, unless the line also computes.
inline constexpr std::string_view call_or_arguments = "call_or_arguments";
}  // namespace host_kind

/// Each moment counts for the first of these that holds.
struct TimeShares {
  double busy_ms = 0;
  double copying_ms = 0;
  double waiting_ms = 0;  ///< for other ranks
  double idle_ms = 0;

  [[nodiscard]] double total_ms() const { return busy_ms + copying_ms + waiting_ms + idle_ms; }
  [[nodiscard]] double share_of(double ms) const { return total_ms() > 0 ? ms / total_ms() : 0; }

  TimeShares& operator+=(const TimeShares& other) {
    busy_ms += other.busy_ms;
    copying_ms += other.copying_ms;
    waiting_ms += other.waiting_ms;
    idle_ms += other.idle_ms;
    return *this;
  }
};

/// The time of one activity at one line. One without a line may stand for many small ones.
struct TimeEntry {
  FixedWord activity;
  FixedWord kind;    ///< a condition for remedies: "loader_wait", "value_read"
  std::string what;  ///< a kernel's name, or what the host does: "waits for a DataLoader's worker"
  Site site;
  double gpu_ms = 0;   ///< for a copy or a collective, only while no kernel ran
  double idle_ms = 0;  ///< for which it left the GPU idle
  double host_ms = 0;  ///< of the host; for a blocking call, only while the GPU worked
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  // Only for a small grid that the program chose, with all blocks and threads along x:
  std::optional<Dim3> grid;
  std::optional<Dim3> block;

  [[nodiscard]] double ms() const { return gpu_ms + idle_ms; }

  /// Adds the figures, and keeps its own words and site.
  TimeEntry& operator+=(const TimeEntry& other) {
    gpu_ms += other.gpu_ms;
    idle_ms += other.idle_ms;
    host_ms += other.host_ms;
    count += other.count;
    bytes += other.bytes;
    return *this;
  }
};

struct Steps {
  std::uint64_t count = 0;  ///< after the warm-up
  std::uint64_t warm_up = 0;
  double mean_ms = 0;
  double fastest_ms = 0;
  double slowest_ms = 0;
  Site first_line;
};

/// A stretch of the run. Its time counts from the start of the process.
struct Period {
  double begin_ms = 0;
  TimeShares shares;
  std::uint64_t steps = 0;
};

/// A piece of one step. Its time counts from the start of the step.
struct StepPiece {
  std::uint32_t stream = 0;  ///< from 1, or 0 for the host
  FixedWord activity;
  std::string what;
  std::string place;
  double begin_ms = 0;
  double ms = 0;
};

/// All figures but the first four leave out start-up, warm-up and the time after the last step.
struct TimeUse {
  double start_up_ms = 0;
  double warm_up_ms = 0;
  double afterwards_ms = 0;
  double unseen_ms = 0;  ///< the program made calls faster than gpudoctor read them
  TimeShares shares;
  TimeShares outside_steps;  ///< GPU work in other phases than the main loop
  std::uint64_t gpus = 0;
  std::optional<std::uint64_t> cores;  ///< that the process has for itself
  std::optional<Steps> steps;
  std::uint64_t launches = 0;
  double short_work_ms = 0;  ///< of kernels that are hardly longer than an empty one
  std::vector<FixedWord> frameworks;
  std::vector<TimeEntry> losses;   ///< all that is not a kernel, the largest first
  std::vector<TimeEntry> kernels;  ///< the longest, each with its busiest line
  std::vector<TimeEntry> lines;    ///< whose kernels take longest, each with its longest kernel
  std::vector<TimeEntry> pauses;   ///< long host work that came once, or only in the first steps
  std::vector<Period> periods;
  std::vector<StepPiece> typical_step;
  double typical_step_ms = 0;

  /// A shorter run, or one without steps, may show nothing but its own start.
  [[nodiscard]] bool can_judge() const {
    constexpr double shortest_ms = 200;
    return steps && shares.total_ms() >= shortest_ms;
  }
  /// The part of `ms` that falls on one step.
  [[nodiscard]] double per_step(double ms) const {
    return steps ? shares.share_of(ms) * steps->mean_ms : ms;
  }
};

/// What NVML said of a GPU while the program used it.
struct GpuUnderLoad {
  std::string uuid;
  std::uint64_t readings = 0;
  std::uint64_t readings_with_others = 0;  ///< in which other programs may have been at work on it
  std::vector<FixedWord> slowdowns;
  double lost_clock = 0;  ///< the share of its highest clock that slowdowns took, on average
  // The best that the link was seen at, and the best that it allows.
  std::optional<double> link_gb_per_s;
  std::optional<double> link_peak_gb_per_s;

  [[nodiscard]] bool is_shared() const { return readings_with_others * 4 > readings; }
};

}  // namespace gpudoctor
