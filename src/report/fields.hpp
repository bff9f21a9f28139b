#pragma once

#include <vector>

#include "model/report.hpp"
#include "report/fact_text.hpp"

// The labelled lines that stand under a finding, a variant or a device.

namespace gpudoctor::report {

/// `verified` follow the fix.
Fields fields_of(const Finding& finding, std::span<const std::string> verified = {});
Fields fields_of(const Outcome& outcome);
Fields fields_of(const VariantReport& variant);
Fields fields_of(const Device& device, const std::optional<Machine>& machine);

/// A line for each fix of this variant that was run and found right.
std::vector<std::string> proofs(const ScenarioReport& scenario, const VariantReport& broken);

}  // namespace gpudoctor::report
