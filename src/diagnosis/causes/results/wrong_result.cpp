#include <fmt/format.h>

#include "diagnosis/causes.hpp"
#include "diagnosis/conclusions.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/values.hpp"

namespace gpudoctor::diagnosis {
namespace {

void check(ProcessScope& scope) {
  report_events(
      scope,
      {{EventKind::result_undefined,
        {"a kernel has a race or reads memory that nothing wrote, so its results are undefined",
         "Put a barrier that every thread reaches between the accesses, or initialise the buffer.",
         Confidence::likely}}});
  for (const Comparison* comparison : open_mismatches(scope)) {
    Finding finding{.summary = fmt::format("'{}' holds wrong values", comparison->buffer),
                    .facts = {fact_of(*comparison)}};
    if (const Launch* launch = only_kernel(scope.process)) {
      finding.kernel = launch->kernel;
      finding.location = location_of(*launch);
    }
    scope.report(std::move(finding), end_of_run);
  }
}

}  // namespace

const Cause wrong_result{
    .id = "wrong-result",
    .category = Category::results,
    .rule = check,
    .fix =
        "Start from the first wrong element. compute-sanitizer's racecheck and initcheck "
        "tools find races and reads of memory that nothing wrote.",
};

}  // namespace gpudoctor::diagnosis
