#include <fmt/format.h>

#include "diagnosis/clues.hpp"
#include "diagnosis/durations.hpp"
#include "diagnosis/rules.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {

void watchdog_risk(ProcessScope& scope) {
  if (scope.found("watchdog-timeout")) return;
  for (const Duration& duration : durations(scope.run, scope.process)) {
    if (duration.ms <= watchdog_ms || duration.may_include_waiting) continue;
    const Launch& launch = *duration.launch;
    const auto& profile = scope.run.profile;
    const Device* device = profile ? &*profile : scope.device(launch.device);
    const bool has_watchdog = device != nullptr && device->watchdog;
    Finding finding{
        .severity = has_watchdog ? Severity::warning : Severity::note,
        .confidence = duration.projected() ? Confidence::likely : Confidence::confirmed,
        .summary = fmt::format("{} takes {}; a display's watchdog kills a kernel after 2 s",
                               short_name(launch), describe(duration)),
        .evidence = duration_clues(scope, duration),
        .fix = "Keep each launch well under 2 s: use more threads, or several launches.",
        .kernel = launch.kernel,
        .location = launch.site};
    if (const Timing* timing = duration.timing; timing != nullptr && timing->work > 0) {
      finding.evidence.push_back(
          {"safe size", fmt::format("up to {} {} stay under 2 s on this device",
                                    format_count(static_cast<std::uint64_t>(
                                        timing->work * watchdog_ms / timing->ms)),
                                    timing->unit)});
    }
    finding.evidence.push_back(
        {"watchdog",
         (profile ? "the " + profile->name : "this device") +
             (has_watchdog ? " has one"
                           : " has none; with one, the next call would report the failure")});
    scope.report(std::move(finding), at_the_end);
  }
}

}  // namespace gpudoctor::diagnosis
