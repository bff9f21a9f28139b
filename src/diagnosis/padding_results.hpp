#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/evidence.hpp"

namespace gpudoctor::diagnosis {

/// What the reruns with longer buffers show about a run that hit a guard page.
class PaddingResults {
 public:
  struct Elements {
    std::uint64_t least, most;
  };

  PaddingResults(const Evidence& run, std::span<const Evidence> series);

  /// The kernel faulted however long the buffers were, so it did not just run off an end.
  [[nodiscard]] bool did_not_help() const { return clean_.empty() && !faulted_.empty(); }
  /// None for a buffer that was not shown to be too short.
  [[nodiscard]] std::optional<Elements> missing_from(const std::string& buffer) const;

 private:
  std::vector<const ExtraElements*> clean_;
  std::vector<const ExtraElements*> faulted_;
};

}  // namespace gpudoctor::diagnosis
