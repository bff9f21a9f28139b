#pragma once

#include <vector>

#include "diagnosis/scope.hpp"

namespace gpudoctor::diagnosis {

/// Sorts one job's candidates, and folds repeats and effects into their roots. Each root that is an
/// error is followed by its alternatives.
std::vector<Candidate> rank(std::vector<Candidate> candidates);

/// Whether the ranking table lets `effect` follow from `root`.
bool explains(const Candidate& root, const Candidate& effect);

/// The same cause, subject and kernel.
bool is_repeat(const Candidate& first, const Candidate& other);

}  // namespace gpudoctor::diagnosis
