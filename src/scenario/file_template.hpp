#pragma once

#include <string>

#include "single_kernel/signature.hpp"

namespace gpudoctor::scenario {

/// A scenario file to start from, with comments. `source` is the kernel's file as seen from it.
std::string scenario_template(const single_kernel::Signature& kernel, const std::string& source);

}  // namespace gpudoctor::scenario
