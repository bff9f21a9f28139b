#pragma once

#include <string>
#include <string_view>

#include "model/report.hpp"

namespace gpudoctor::compare {

/// Whether a file that starts with this text is one of our JSON reports.
bool is_report(std::string_view start);

/// What a comparison needs of a JSON report. Throws UsageError for a newer format, and DamagedInput
/// for anything else that is not a whole report.
Report parse_report(std::string_view text);

struct NamedReport {
  std::string file;
  Report report;
};

}  // namespace gpudoctor::compare
