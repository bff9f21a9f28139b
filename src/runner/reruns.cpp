#include "runner/reruns.hpp"

#include <algorithm>

#include "diagnosis/diagnose.hpp"
#include "model/error_codes.hpp"

namespace gpudoctor::runner {

void rerun_as_proposed(std::vector<Evidence>& runs,
                       const std::function<Evidence(const Rerun&)>& run_again) {
  constexpr std::size_t most_reruns = 68;
  const std::size_t first = runs.size() - 1;
  std::vector<Rerun> tried;
  while (tried.size() < most_reruns) {
    const auto proposals = diagnosis::propose_reruns(runs, first);
    const auto next = std::ranges::find_if(
        proposals, [&](const Rerun& rerun) { return std::ranges::count(tried, rerun) == 0; });
    if (next == proposals.end()) return;
    tried.push_back(*next);
    Evidence evidence = run_again(*next);
    evidence.swept = runs[first].swept;
    if (next->use == Rerun::Use::added) {
      evidence.extra_elements = next->extra_elements;
      runs.push_back(std::move(evidence));
    } else if (next->use == Rerun::Use::replaces_the_run ||
               evidence.failed_with(code::illegal_address)) {
      runs[first] = std::move(evidence);
    }
  }
}

}  // namespace gpudoctor::runner
