#include "diagnosis/padding_results.hpp"

#include <algorithm>

#include "model/error_codes.hpp"

namespace gpudoctor::diagnosis {

PaddingResults::PaddingResults(const Evidence& run, std::span<const Evidence> series) {
  for (const Evidence& rerun : series) {
    if (rerun.extra_elements.empty() || rerun.swept != run.swept) continue;
    if (rerun.succeeded()) clean_.push_back(&rerun.extra_elements);
    if (rerun.failed_with(code::illegal_address)) faulted_.push_back(&rerun.extra_elements);
  }
}

std::optional<PaddingResults::Elements> PaddingResults::missing_from(
    const std::string& buffer) const {
  std::optional<std::uint64_t> enough;
  std::optional<std::uint64_t> too_few;
  for (const ExtraElements* clean : clean_) {
    if (!clean->contains(buffer)) continue;
    enough = std::min(clean->at(buffer), enough.value_or(UINT64_MAX));
    // The run itself had no extra, and faulted.
    if (clean->size() == 1) too_few = too_few.value_or(0);
    for (const ExtraElements* faulted : faulted_) {
      const bool differs_only_here =
          std::ranges::equal(*clean, *faulted, [&](const auto& a, const auto& b) {
            return a == b || (a.first == buffer && b.first == buffer);
          });
      if (differs_only_here) too_few = std::max(faulted->at(buffer), too_few.value_or(0));
    }
  }
  if (!too_few || *too_few >= *enough) return {};
  return Elements{*too_few + 1, *enough};
}

}  // namespace gpudoctor::diagnosis
