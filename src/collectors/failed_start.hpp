#pragma once

#include "collectors/collector.hpp"

namespace gpudoctor::collectors {

/// Probes the machine if the program could not start CUDA, since its error seldom says why.
extern const Collector failed_start;

}  // namespace gpudoctor::collectors
