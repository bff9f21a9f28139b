#pragma once

#include "probe/probe.hpp"
#include "probe/readings.hpp"

namespace gpudoctor::probe {

/// Runs the workers and reads the system's files.
Readings gather_readings(const Options& options);

}  // namespace gpudoctor::probe
