#pragma once

#include <string>

#include "model/report.hpp"

// The one place that decides whether a command passed. The exit code and every format ask it.

namespace gpudoctor::report {

struct Verdict {
  enum class Result { passed, failed, not_examined };

  Result result = Result::passed;
  std::string not_examined;  ///< what was left out; a failed command may have this too
  bool program_failed = false;
  int exit_code = 0;
};

std::string_view to_string(Verdict::Result result);

Verdict verdict_of(const Report& report);

/// An outlier counts as a warning.
bool outliers_fail(const Gate& gate);

}  // namespace gpudoctor::report
