#include <fmt/format.h>

#include "diagnosis/clues.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/values.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {

void incomplete_coverage(ProcessScope& scope) {
  for (const Comparison* comparison : open_mismatches(scope)) {
    if (comparison->unchanged != comparison->mismatches) continue;
    // A value that is no poison pattern may have been written again.
    const bool was_filled = !comparison->samples.empty() && comparison->samples.front().input;
    const Launch* launch = only_kernel(scope.process);
    if (was_filled && launch != nullptr &&
        comparison->samples.front().index / std::max<std::uint64_t>(volume(launch->block), 1) <
            volume(launch->grid))
      continue;
    Finding finding{
        .confidence = was_filled ? Confidence::likely : Confidence::confirmed,
        .summary = fmt::format("no thread wrote {} of '{}'",
                               counted(comparison->mismatches, "element"), comparison->buffer),
        .evidence = mismatch_clues(*comparison),
        .fix = "Round the grid up, (n + block - 1) / block, or use a grid-stride loop."};
    if (launch != nullptr) {
      finding.evidence.push_back(clue(*launch));
      finding.kernel = launch->kernel;
      finding.location = launch->site;
    }
    scope.explain(*comparison);
    scope.report(std::move(finding), at_the_end);
  }
}

}  // namespace gpudoctor::diagnosis
