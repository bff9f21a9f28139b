#pragma once

#include <optional>

#include "model/finding.hpp"
#include "model/json_fields.hpp"

namespace gpudoctor {

GPUDOCTOR_JSON_DECLARE(Location);

Json fact_json(const Fact& fact);
/// Nothing for a kind that this release does not know.
std::optional<Fact> read_fact(const Json& json);
void each_member_string(Fact& fact, const StringVisitor& visitor);

}  // namespace gpudoctor
