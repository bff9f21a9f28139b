#pragma once

#include <optional>

#include "diagnosis/inquiry.hpp"
#include "diagnosis/job.hpp"

namespace gpudoctor::diagnosis {

/// What the collective timeouts of a whole job say of each rank. It is worked out once, where a
/// rule would do so for every rank.
class WaitingRanks {
 public:
  explicit WaitingRanks(const Runs& job);

  /// A rank that stops on an ordinary exception leaves the others waiting.
  void report_rank_that_left(ProcessScope& scope) const;
  /// The rank that all are waiting for is the one that reports no timeout.
  void name_silent_ranks(ProcessScope& scope) const;

 private:
  std::vector<std::pair<std::uint64_t, const Process*>> latest_;  ///< the last two to time out
  std::optional<Clue> silent_;
};

}  // namespace gpudoctor::diagnosis
