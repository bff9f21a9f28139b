#pragma once

#include <span>

#include "model/report.hpp"

namespace gpudoctor {

/// The sum of the times that the program reported for its kernels, if it reported any.
std::optional<double> kernel_ms_of(const Evidence& run);

/// Adds up the runs' times. The sum has a spread only if each of its terms has one.
TimeFigures times_of(std::span<const Evidence> runs);

}  // namespace gpudoctor
