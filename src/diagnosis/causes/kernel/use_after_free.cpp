#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/fault.hpp"
#include "model/describe.hpp"
#include "model/error_codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// Prefers an argument that cannot be an end pointer.
const BufferArgument* freed_argument(const Launch& launch) {
  const BufferArgument* found = nullptr;
  for (const BufferArgument& buffer : launch.buffers) {
    if (buffer.freed && (found == nullptr || found->ends_live_buffer)) found = &buffer;
  }
  return found;
}

Finding with_history(const ProcessScope& scope, const BufferArgument& buffer, Finding finding) {
  finding.facts.emplace_back(fact_of(buffer, scope.run.observations));
  finding.facts.emplace_back(
      Remark{"freed", fmt::format("at {}, before the launch", describe(buffer.freed_at.frame()))});
  if (buffer.ends_live_buffer) {
    // Alone, such an argument is only a weak sign. With a fault it is a strong one.
    finding.confidence =
        finding.severity == Severity::error ? Confidence::likely : Confidence::possible;
    finding.facts.emplace_back(Remark{
        "unsettled", "a live buffer ends at that address, so the argument may be its end pointer"});
  }
  add_related(finding, location_of(Role::allocation, buffer.allocated_at));
  add_related(finding, location_of(Role::free, buffer.freed_at));
  return finding;
}

void check(ProcessScope& scope) {
  if (report_printed_faults(scope, EventKind::access_after_free, "used memory that had been freed"))
    return;
  if (const Failure* fault = first_fault(scope, {code::illegal_address})) {
    for (const Launch& suspect : scope.process.suspects) {
      const BufferArgument* buffer = freed_argument(suspect);
      if (buffer == nullptr) continue;
      report_fault(
          scope, {fault, nullptr, "used a buffer that had been freed", &suspect},
          with_history(scope, *buffer,
                       {.confidence = scope.process.suspects.size() == 1 ? Confidence::confirmed
                                                                         : Confidence::likely}));
      return;
    }
  }
  for (const Launch& launch : scope.process.stale_launches) {
    const BufferArgument* buffer = freed_argument(launch);
    // Freed addresses stay unmapped under guard pages, so without a fault it was never touched.
    if (buffer == nullptr || buffer->guarded) continue;
    Finding finding =
        with_history(scope, *buffer,
                     {.severity = Severity::warning,
                      .confidence = Confidence::likely,
                      .summary = fmt::format("{} was given a buffer that had been freed",
                                             short_name(launch.kernel)),
                      .facts = {fact_of(launch)},
                      .kernel = launch.kernel,
                      .location = location_of(launch)});
    finding.facts.emplace_back(
        Remark{"unsettled", "nothing faulted; --guard shows whether the kernel touches it"});
    scope.report(std::move(finding), end_of_run);
  }
}

}  // namespace

const Cause use_after_free{
    .id = "use-after-free",
    .category = Category::bad_access,
    .rule = check,
    .fix = "Free the buffer after the last launch that uses it, and clear the pointer when you do.",
};

}  // namespace gpudoctor::diagnosis
