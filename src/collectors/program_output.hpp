#pragma once

#include "collectors/collector.hpp"

namespace gpudoctor::collectors {

/// Adds what a program printed to the recorded processes that it is about.
void add_program_output(Evidence& evidence, std::vector<Process> printed);

/// Reads the program's output as a log.
extern const Collector program_output;

}  // namespace gpudoctor::collectors
