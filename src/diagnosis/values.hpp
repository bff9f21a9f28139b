#pragma once

#include <vector>

#include "diagnosis/scope.hpp"

// Wrong values, from the comparisons that a program reported.

namespace gpudoctor::diagnosis {

/// Comparisons with mismatches that no earlier finding accounts for.
std::vector<const Comparison*> open_mismatches(const ProcessScope& scope);

WrongValues fact_of(const Comparison& comparison);

/// The last launch of the only kernel that the process ran, if it ran just one.
const Launch* only_kernel(const Process& process);

}  // namespace gpudoctor::diagnosis
