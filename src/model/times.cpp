#include "model/times.hpp"

#include <algorithm>

namespace gpudoctor {
namespace {

struct Total {
  std::optional<double> ms;
  std::optional<double> spread_ms;

  /// The repeats take the place of the time that was measured once.
  void add(std::optional<double> once, std::vector<double> repeats) {
    if (repeats.empty() && once) repeats = {*once};
    if (repeats.empty()) return;
    std::ranges::sort(repeats);
    const std::size_t last = repeats.size() - 1;
    // Some repeats are always held up by something else on the machine.
    const std::size_t outliers = repeats.size() >= 5 ? repeats.size() / 4 : 0;
    if (last > 0 && (spread_ms || !ms)) {
      spread_ms = spread_ms.value_or(0) + repeats[last - outliers] - repeats[outliers];
    } else {
      spread_ms.reset();
    }
    ms = ms.value_or(0) + (repeats[last / 2] + repeats[(last + 1) / 2]) / 2;
  }
};

}  // namespace

std::optional<double> kernel_ms_of(const Evidence& run) {
  std::optional<double> total;
  for (const Timing& timing : run.observations.timings) total = total.value_or(0) + timing.ms;
  return total;
}

TimeFigures times_of(std::span<const Evidence> runs) {
  TimeFigures times;
  Total wall;
  Total kernel;
  for (const Evidence& run : runs) {
    wall.add(run.wall_ms, run.repeats.wall_ms);
    if (run.is_rerun()) continue;
    kernel.add(kernel_ms_of(run), run.repeats.kernel_ms);
    for (const Timing& timing : run.observations.timings) {
      if (timing.full_work) times.projected = true;
    }
    const std::uint64_t count = std::max(run.repeats.wall_ms.size(), run.repeats.kernel_ms.size());
    if (count > 0) times.repeats = std::min(count, times.repeats.value_or(count));
  }
  times.wall_ms = wall.ms;
  times.wall_spread_ms = wall.spread_ms;
  times.kernel_ms = kernel.ms;
  times.kernel_spread_ms = kernel.spread_ms;
  return times;
}

}  // namespace gpudoctor
