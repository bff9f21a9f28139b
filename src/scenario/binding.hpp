#pragma once

#include "scenario/scenario.hpp"
#include "single_kernel/signature.hpp"
#include "single_kernel/task.hpp"

namespace gpudoctor::scenario {

/// Works out a kernel's sizes, and checks its arguments against its signature. A check against a
/// variant is left to the caller. Throws UsageError, naming the key.
single_kernel::LaunchTask bind(const Scenario& scenario, const Kernel& kernel,
                               const single_kernel::Signature& signature, const Values& values);

}  // namespace gpudoctor::scenario
