#pragma once

#include <string>

#include "model/report.hpp"

// Whether the command passed, for the formats that say so beside the exit code.

namespace gpudoctor::report {

enum class Verdict { passed, failed, not_examined };

std::string_view to_string(Verdict verdict);

Verdict verdict_of(const Report& report, const Gate& gate);

/// An odd one out counts as a warning.
bool outliers_fail(const Gate& gate);
/// `watch` passes on the program's status.
bool program_failed(const Report& report);
/// Empty when everything was examined.
std::string why_not_examined(const Report& report);

}  // namespace gpudoctor::report
