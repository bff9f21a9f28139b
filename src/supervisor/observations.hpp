#pragma once

#include <string>

#include "model/observation.hpp"
#include "supervisor/memory_file.hpp"

namespace gpudoctor::supervisor {

/// A file with no name on disk, to which a program appends its observations.
class ObservationFile {
 public:
  static constexpr const char* variable = "GPUDOCTOR_OBSERVATIONS";

  [[nodiscard]] std::string path() const { return file_.path(); }
  /// Throws UsageError if a line is not an observation. Skips an incomplete last line.
  [[nodiscard]] Observations read() const;

 private:
  MemoryFile file_;
};

}  // namespace gpudoctor::supervisor
