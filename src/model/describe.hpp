#pragma once

#include <map>
#include <string>

#include "model/fact.hpp"

// Phrases that stand both in a finding's summary and in the lines below it.

namespace gpudoctor {

/// "blur.cu:41 in main", or as much of it as is known.
std::string describe(const Frame& frame);
/// "argument 2, 'x' (4 KiB, allocated at blur.cu:30 in main)"
std::string describe(const KernelBuffer& buffer);
/// "rank 2", "process 4711"
std::string describe(const ProcessId& id);
/// "m=31, n=64"
std::string describe_point(const std::map<std::string, double>& swept);
/// A kernel's name without its parameters, or "a kernel".
std::string short_name(const std::string& kernel);

}  // namespace gpudoctor
