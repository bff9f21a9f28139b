#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"

namespace gpudoctor::manual {

/// The page, ready for a terminal, for a cause ("context-leak"), an error's name or number
/// ("cudaErrorIllegalAddress", "700", "cublas:3") or an Xid ("xid:79"). Case does not matter.
std::optional<std::string> page_for(std::string_view topic);

/// The built-in scenarios that show a case like this cause.
std::vector<FixedWord> scenarios_for(std::string_view cause);

/// Points someone who has only a log to the scenarios for each finding.
void point_to_scenarios(std::vector<Finding>& findings);

/// The ids of the causes that have a page.
std::vector<std::string> causes();

/// Every cause, error name and Xid, for suggesting what was meant.
std::vector<std::string> topics();

}  // namespace gpudoctor::manual
