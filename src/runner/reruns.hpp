#pragma once

#include <functional>
#include <vector>

#include "model/evidence.hpp"

namespace gpudoctor::runner {

/// `runs` ends with a run of a program. This diagnoses that run and reruns the program for as long
/// as a cause asks for it. The runs before it are earlier points of a sweep.
void rerun_as_proposed(std::vector<Evidence>& runs,
                       const std::function<Evidence(const Rerun&)>& run_again);

}  // namespace gpudoctor::runner
