#pragma once

#include <vector>

#include "model/report.hpp"

// The labelled lines that stand under a finding, a variant or a device.

namespace gpudoctor::report {

using Facts = std::vector<Clue>;

/// `verified` follow the fix.
Facts facts_of(const Finding& finding, std::span<const std::string> verified = {});
Facts facts_of(const Outcome& outcome);
Facts facts_of(const VariantReport& variant);
Facts facts_of(const Device& device, const std::optional<Machine>& machine);

/// A line for each fix of this variant that was run and found right.
std::vector<std::string> proofs(const ScenarioReport& scenario, const VariantReport& broken);

}  // namespace gpudoctor::report
