#pragma once

#include "model/evidence.hpp"

namespace gpudoctor::scenario {

/// A single kernel's host code is ours, and of no use to its author. This points launches at the
/// kernel's own line, and every other call at the scenario's file.
void point_at_users_files(Evidence& run, const Site& kernel, const Site& scenario);

}  // namespace gpudoctor::scenario
