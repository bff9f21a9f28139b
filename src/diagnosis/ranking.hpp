#pragma once

#include <vector>

#include "diagnosis/inquiry.hpp"

namespace gpudoctor::diagnosis {

/// Orders one job's claims, gravest and earliest first, and folds repeats and after-effects in.
std::vector<Finding> rank(std::vector<Candidate> claims);

/// Drops what a job's own log repeats of the findings from its recordings.
void drop_echoes(const std::vector<Finding>& recorded, std::vector<Finding>& logged);

/// Adds the findings of the next point of a sweep. Each cause is told once: an error where it
/// first appeared, anything milder at the last point, where it is largest.
void add_sweep_point(std::vector<Finding>& findings, std::vector<Finding> point);

}  // namespace gpudoctor::diagnosis
