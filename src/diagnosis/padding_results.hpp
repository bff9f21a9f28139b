#pragma once

#include <optional>
#include <vector>

#include "diagnosis/inquiry.hpp"

namespace gpudoctor::diagnosis {

/// What the reruns with longer buffers show about a run that hit a guard page.
class PaddingResults {
 public:
  struct Elements {
    std::uint64_t least, most;
  };

  explicit PaddingResults(const ProcessScope& scope);

  /// It faulted however long they were, so it did not just run off an end.
  [[nodiscard]] bool did_not_help() const { return clean_.empty() && !faulted_.empty(); }
  /// None for a buffer that was not shown to be too short.
  [[nodiscard]] std::optional<Elements> missing_from(const std::string& buffer) const;

 private:
  using Extras = decltype(Evidence::extra_elements);

  std::vector<const Extras*> clean_;
  std::vector<const Extras*> faulted_;
};

}  // namespace gpudoctor::diagnosis
