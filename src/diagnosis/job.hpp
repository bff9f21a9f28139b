#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/evidence.hpp"

// The ranks of one job: the processes of a run, or runs that each had their own `watch`.

namespace gpudoctor::diagnosis {

using Runs = std::vector<const Evidence*>;

/// The runs that were watched inside one launcher. Empty where there are not two, or where they
/// cannot be of one job because a rank comes twice or the job sizes differ.
Runs runs_of_one_job(std::span<const Evidence> runs);

struct RankCoverage {
  int ranks_seen = 0;
  std::string missing;        ///< "rank 2 of 4 is missing", or empty
  bool several_jobs = false;  ///< the runs have ranks, but do not fit together
};

RankCoverage rank_coverage(std::span<const Evidence> runs);

/// The ranks below `end` that are not among the sorted ones: "1, 4-7".
std::string absent_ranks(std::span<const int> sorted, int end);

}  // namespace gpudoctor::diagnosis
