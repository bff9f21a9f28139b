#include "diagnosis/durations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/facts.hpp"
#include "diagnosis/failures.hpp"
#include "model/describe.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// The table of a sweep has them all.
constexpr std::size_t most_listed = 8;

std::vector<std::string> sweep_times(const ProcessScope& scope, const std::string& kernel) {
  std::vector<std::string> points;
  for (const Evidence& run : scope.runs) {
    if (run.swept.empty() || run.is_rerun() || run.processes.empty()) continue;
    for (const Duration& other : durations(run, run.processes.front())) {
      if (other.launch->kernel != kernel) continue;
      points.push_back(fmt::format("{}: {}", describe_point(run.swept), describe(other)));
    }
  }
  return points;
}

}  // namespace

std::vector<Duration> durations(const Evidence& run, const Process& process) {
  std::vector<Duration> all;
  const auto keep_longest = [&](const Duration& duration) {
    const auto known = std::ranges::find_if(all, [&](const Duration& other) {
      return other.launch->kernel == duration.launch->kernel;
    });
    if (known == all.end()) {
      all.push_back(duration);
    } else if (known->timing == nullptr || duration.timing != nullptr) {
      if (duration.ms > known->ms) *known = duration;
    }
  };
  for (const Timing& timing : run.observations.timings) {
    const auto kernel = std::ranges::find_if(process.kernels, [&](const KernelTotal& total) {
      return bare_name(total.last.kernel) == timing.kernel;
    });
    if (kernel == process.kernels.end()) continue;
    const double scale = timing.full_work && timing.work > 0 ? *timing.full_work / timing.work : 1;
    keep_longest({.launch = &kernel->last, .ms = timing.ms * scale, .timing = &timing});
  }
  // In a context that something else has killed, a kernel only seems to run on.
  const bool killed = std::ranges::any_of(process.failures, [](const Failure& failure) {
    return is_sticky(failure) && !is_kernel_fault(failure);
  });
  for (const SlowLaunch& slow : process.slow_launches) {
    if (killed && !slow.finished) continue;
    keep_longest(
        {.launch = &slow.launch, .ms = slow.ms, .may_include_waiting = slow.may_include_waiting});
  }
  return all;
}

std::string describe(const Duration& duration) {
  const char* hedge = duration.timing == nullptr ? "at least "
                      : duration.projected()     ? "a projected "
                                                 : "";
  return hedge + format_ms(duration.ms);
}

std::vector<Fact> duration_facts(const ProcessScope& scope, const Duration& duration) {
  std::vector<Fact> facts{fact_of(*duration.launch)};
  if (const Timing* timing = duration.timing; timing != nullptr && timing->work > 0) {
    auto text = fmt::format("{} for {} {}", format_ms(timing->ms),
                            format_count(static_cast<std::uint64_t>(timing->work)), timing->unit);
    if (timing->full_work) {
      text += fmt::format("; projected linearly to {}, so as not to trip the watchdog",
                          format_count(static_cast<std::uint64_t>(*timing->full_work)));
    }
    facts.emplace_back(Remark{"timed", text});
  }
  if (const auto points = sweep_times(scope, duration.launch->kernel);
      points.size() > 1 && points.size() <= most_listed) {
    const char* separator = scope.run.swept.size() > 1 ? "; " : ", ";
    facts.emplace_back(Remark{"by size", fmt::format("{}", fmt::join(points, separator))});
  }
  return facts;
}

}  // namespace gpudoctor::diagnosis
