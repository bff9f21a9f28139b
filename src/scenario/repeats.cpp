#include "scenario/repeats.hpp"

#include <algorithm>

#include "model/times.hpp"

namespace gpudoctor::scenario {
namespace {

constexpr std::uint64_t fewest_repeats = 5;

/// A failure is not worth timing, and another fault may disturb others who use the GPU.
bool can_repeat(const Repetition& asked, const Evidence& run) {
  const bool only_once = asked.repeats == 1 && asked.warmup.value_or(0) == 0;
  return !only_once && run.succeeded() && run.not_examined.empty();
}

/// How many launches of this length fit into that time.
std::uint64_t fitting(double launch_ms, double total_ms, double fewest, double most) {
  return static_cast<std::uint64_t>(std::clamp(total_ms / std::max(launch_ms, 1e-3), fewest, most));
}

}  // namespace

Rounds kernel_rounds(const Repetition& asked, const Evidence& diagnosed) {
  // A longer kernel gains little from a warm-up, and its repeats would keep the user waiting.
  constexpr double longest_ms = 500;
  const auto ms = kernel_ms_of(diagnosed);
  if (!ms || !can_repeat(asked, diagnosed)) return {};
  if (*ms > longest_ms && !asked.repeats && !asked.warmup) return {};
  return {asked.warmup.value_or(fitting(*ms, 25, 1, 10)),
          asked.repeats.value_or(fitting(*ms, 250, fewest_repeats, 50))};
}

Rounds command_rounds(const Repetition& asked, const Evidence& diagnosed, bool built_in) {
  // Each repeat is a whole process, which takes too long for a slow program or a sweep.
  constexpr double longest_ms = 3000;
  if (!can_repeat(asked, diagnosed)) return {};
  const bool slow = diagnosed.wall_ms > longest_ms || !diagnosed.swept.empty();
  // The user's own command may have side effects.
  if ((slow || !built_in) && !asked.repeats && !asked.warmup) return {};
  return {asked.warmup.value_or(1), asked.repeats.value_or(fewest_repeats)};
}

}  // namespace gpudoctor::scenario
