#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/fault.hpp"
#include "diagnosis/rules.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr const char* fix =
    "Free the buffer after the last launch that uses it, and clear the pointer when you do.";

const BufferArgument* freed_argument(const Launch& launch) {
  const auto found = std::ranges::find_if(launch.buffers, &BufferArgument::freed);
  return found == launch.buffers.end() ? nullptr : &*found;
}

std::vector<Clue> history(const ProcessScope& scope, const BufferArgument& buffer) {
  return {{"buffer", describe(buffer, scope.run.observations)},
          {"freed", fmt::format("at {}, before the launch", describe(buffer.freed_at))}};
}

}  // namespace

void use_after_free(ProcessScope& scope) {
  if (const Event* event = scope.event(EventKind::access_after_free)) {
    report_fault(scope, {first_fault(scope), event, "used memory that had been freed"},
                 {.fix = fix});
    return;
  }
  if (const Failure* fault = first_fault(scope, {code::illegal_address})) {
    for (const Launch& suspect : scope.process.suspects) {
      const BufferArgument* buffer = freed_argument(suspect);
      if (buffer == nullptr) continue;
      report_fault(scope, {fault, nullptr, "used a buffer that had been freed", &suspect},
                   {.confidence = scope.process.suspects.size() == 1 ? Confidence::confirmed
                                                                     : Confidence::likely,
                    .evidence = history(scope, *buffer),
                    .fix = fix});
      return;
    }
  }
  for (const Launch& launch : scope.process.stale_launches) {
    const BufferArgument* buffer = freed_argument(launch);
    // Freed addresses stay unmapped under guard pages, so without a fault it was never touched.
    if (buffer == nullptr || buffer->guarded) continue;
    Finding finding{
        .severity = Severity::warning,
        .confidence = Confidence::likely,
        .summary = fmt::format("{} was given a buffer that had been freed", short_name(launch)),
        .evidence = history(scope, *buffer),
        .fix = fix,
        .kernel = launch.kernel,
        .location = launch.site};
    finding.evidence.insert(finding.evidence.begin(), clue(launch));
    finding.evidence.push_back(
        {"unsettled", "nothing faulted; --guard shows whether the kernel touches it"});
    scope.report(std::move(finding), at_the_end);
  }
}

}  // namespace gpudoctor::diagnosis
