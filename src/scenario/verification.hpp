#pragma once

#include "model/recording.hpp"
#include "model/report.hpp"

namespace gpudoctor::scenario {

/// Diagnoses each variant, compares that with what it was meant to show, and verifies the fixes.
/// A live run and a replay are judged alike.
ScenarioReport verify(const ScenarioRecord& record, const Gate& gate);

}  // namespace gpudoctor::scenario
