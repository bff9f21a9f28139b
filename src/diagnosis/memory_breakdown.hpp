#pragma once

#include <optional>

#include "diagnosis/failures.hpp"
#include "diagnosis/scope.hpp"

// The arithmetic behind every memory cause.

namespace gpudoctor::diagnosis {

/// The refused request that matters most, with the recorder's and the message's figures together.
struct FailedAllocation {
  const Failure* failure = nullptr;
  const Failure* message = nullptr;  ///< the program's own words for it, where it was recorded too
  Shortage figures;
  Severity severity = Severity::error;
  bool hit_limit = false;  ///< the GPU had room, and a limit on the process refused it

  /// How much more the process could have had.
  [[nodiscard]] std::optional<std::uint64_t> room_bytes() const;
};

std::optional<FailedAllocation> find_failed_allocation(const ProcessScope& scope);

/// What no part of this process is known to hold; absent where the figures do not tell.
std::optional<std::uint64_t> unattributed_bytes(const Shortage& figures);

std::optional<MemoryTrend> free_memory_trend(const MemoryUse& memory);

/// Adds the failed call and the memory breakdown in front of the finding's facts, and reports it.
Candidate& report_failed_allocation(ProcessScope& scope, const FailedAllocation& allocation,
                                    Finding finding);

}  // namespace gpudoctor::diagnosis
