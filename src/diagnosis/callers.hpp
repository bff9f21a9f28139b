#pragma once

#include "model/finding.hpp"

namespace gpudoctor::diagnosis {

/// Adds what the stack of the finding's location says beside its line: the package that made the
/// call, the Python caller of C++ code, torch.compile, and the test that was running.
void add_callers(Finding& finding, bool kills_context);

}  // namespace gpudoctor::diagnosis
