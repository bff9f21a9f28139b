#pragma once

#include <span>
#include <string>

#include "model/report.hpp"

// What holds for a report as a whole.

namespace gpudoctor::report {

/// The findings that belong to no scenario.
std::span<const Finding> own_findings(const Report& report);

/// That nothing ran here, or empty for a report that is no replay.
std::string replay_notice(const Report& report);
/// What can still make a program fail on the card that --as named. Empty without --as.
std::vector<std::string> unchecked_by_profile(const Report& report);
/// What --as did and did not change, or empty.
std::string profile_notice(const Report& report);

/// The report in a sentence or two.
std::string conclusion(const Report& report);

}  // namespace gpudoctor::report
