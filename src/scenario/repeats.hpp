#pragma once

#include <cstdint>

#include "model/evidence.hpp"
#include "scenario/scenario.hpp"

// How often to run a program again for its times. The run that is diagnosed always comes first,
// in a process of its own.

namespace gpudoctor::scenario {

/// The runs or launches that follow the diagnosed run. With no repeats there are none.
struct Rounds {
  std::uint64_t warmup = 0;
  std::uint64_t repeats = 0;
};

/// Launches of a single kernel, which all take place in one more process.
Rounds kernel_rounds(const Repetition& asked, const Evidence& diagnosed);

/// Runs of a command. The diagnosed run is the first run of its warm-up, or without a warm-up the
/// first repeat, and these counts include it.
Rounds command_rounds(const Repetition& asked, const Evidence& diagnosed, bool built_in);

}  // namespace gpudoctor::scenario
