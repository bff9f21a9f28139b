#pragma once

#include <string>

#include "scenario/kernel_compiler.hpp"

namespace gpudoctor::scenario {

/// A kernel's name, with a guess for each of a template's arguments.
std::string instance_of(const single_kernel::Signature& kernel);

/// A scenario file to start from, with comments. It keeps the source, name and options of `stated`,
/// and guesses the launch.
std::string scenario_template(const Kernel& stated, const BuiltKernel& built);

}  // namespace gpudoctor::scenario
