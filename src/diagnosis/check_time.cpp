#include "diagnosis/check_time.hpp"

#include <algorithm>

#include "diagnosis/check_plan.hpp"
#include "diagnosis/diagnose.hpp"
#include "model/report.hpp"

namespace gpudoctor::diagnosis {

double expected_ms(const CheckPlan& plan, std::span<const Evidence> runs) {
  // Rough costs for short kernels, on an H200.
  constexpr double sanitizer_start_ms = 2000;
  constexpr double sanitizer_ms_per_launch = 0.5;
  constexpr double python_ms_per_launch = 0.1;
  const Evidence& first = runs.front();
  const std::uint64_t launches = launches_in(first);
  double ms = first.wall_ms.value_or(0);
  if (plan.uses_sanitizer()) {
    const std::uint64_t checked = plan.launches == 0 ? launches : std::min(launches, plan.launches);
    ms += sanitizer_start_ms + static_cast<double>(checked) * sanitizer_ms_per_launch;
    // A run that we stopped says nothing about the program's length.
    if (uses_sanitizer(runs.back().checks) && !runs.back().was_stopped())
      ms = std::max(ms, runs.back().wall_ms.value_or(0));
  } else if (std::ranges::any_of(first.processes, [](const Process& process) {
               return process.memory.tensors.has_value();
             })) {
    ms += static_cast<double>(launches) * python_ms_per_launch;
  }
  return std::max(ms, 1000.0);
}

double longest_idle_ms(std::span<const Evidence> runs) {
  // One kernel may have filled the first run, and racecheck can make it 100 times as slow.
  constexpr double worst_slowdown = 100;
  constexpr double spare_ms = 30'000;
  return spare_ms + worst_slowdown * runs.front().wall_ms.value_or(0);
}

bool has_shown_cause(const Evidence& rerun, std::span<const Evidence> runs) {
  std::vector<Finding> found = findings_of_checker(rerun, rerun.checks.front().checker);
  Gate{.ignored = runs.front().questions->ignored}.mark_ignored(found);
  return std::ranges::any_of(found, ends_search);
}

}  // namespace gpudoctor::diagnosis
