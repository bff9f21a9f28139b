#pragma once

#include <vector>

#include "model/evidence.hpp"

namespace gpudoctor::runner {

/// Adds what was read from a program's output to the recorded processes that it speaks of.
void add_program_output(Evidence& evidence, std::vector<Process> spoken);

}  // namespace gpudoctor::runner
