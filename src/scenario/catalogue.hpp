#pragma once

#include <string>
#include <vector>

#include "model/recording.hpp"
#include "scenario/scenario.hpp"

namespace gpudoctor::scenario {

/// In order of name.
std::vector<Scenario> built_in_scenarios();

/// A built-in scenario, or a file. Throws UsageError with the nearest name.
Scenario find_scenario(const std::string& name_or_file);

/// The recording that comes with the scenario, made on real hardware.
Recording bundled_recording(const Scenario& scenario);

}  // namespace gpudoctor::scenario
