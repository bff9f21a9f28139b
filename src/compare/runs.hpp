#pragma once

#include <span>
#include <string>

#include "compare/figures.hpp"
#include "compare/report_reader.hpp"

namespace gpudoctor::compare {

/// Each is "10%", "memory=10%" or "time=10%". Throws UsageError.
Thresholds parse_thresholds(std::span<const std::string> texts);

/// The outcome holds the findings that are new or graver. Where the two cannot be compared in
/// full, it is not examined.
Report compare_runs(const NamedReport& before, const NamedReport& after,
                    const Thresholds& thresholds);

}  // namespace gpudoctor::compare
