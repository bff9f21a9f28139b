#include <fmt/format.h>

#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"
#include "diagnosis/values.hpp"

namespace gpudoctor::diagnosis {

void wrong_result(ProcessScope& scope) {
  report_events(
      scope,
      {{EventKind::result_undefined,
        {"a kernel has a race or reads memory that nothing wrote, so its results are undefined",
         "Put a barrier that every thread reaches between the accesses, or initialise the buffer.",
         Confidence::likely}}});
  for (const Comparison* comparison : open_mismatches(scope)) {
    Finding finding{
        .summary = fmt::format("'{}' holds wrong values", comparison->buffer),
        .evidence = mismatch_clues(*comparison),
        .fix =
            "Start from the first wrong element. compute-sanitizer's racecheck and initcheck "
            "tools find races and reads of memory that nothing wrote."};
    if (const Launch* launch = only_kernel(scope.process)) {
      finding.kernel = launch->kernel;
      finding.location = launch->site;
    }
    scope.report(std::move(finding), at_the_end);
  }
}

}  // namespace gpudoctor::diagnosis
