#pragma once

#include "model/json_fields.hpp"
#include "model/recording.hpp"
#include "model/report.hpp"

// These visit every string that may hold text from outside.

namespace gpudoctor {

void each_string_in(Recording& recording, const StringVisitor& visitor);
void each_string_in(Report& report, const StringVisitor& visitor);

}  // namespace gpudoctor
