#pragma once

#include <optional>
#include <vector>

#include "diagnosis/inquiry.hpp"

// The arithmetic behind every memory cause.

namespace gpudoctor::diagnosis {

/// The refused request that matters most, with the recorder's and the message's figures together.
struct Exhaustion {
  const Failure* failure = nullptr;
  const Failure* message = nullptr;  ///< the program's own words for it, where it was recorded too
  Shortage figures;
  Severity severity = Severity::error;
};

bool is_memory_failure(const Failure& failure);
std::optional<Exhaustion> find_exhaustion(const ProcessScope& scope);

/// What no part of this process is known to hold; absent where the figures do not tell.
std::optional<std::uint64_t> unattributed_bytes(const Shortage& figures);

/// Rows that add up to the device's memory.
std::vector<Clue> memory_breakdown(const Shortage& figures, const std::optional<Budget>& budget);

/// Free memory over the run, as a small plot.
std::optional<Clue> free_memory_trend(const MemoryUse& memory);

/// Adds the failed call and the ledger in front of the finding's evidence, and reports it.
void report_exhaustion(ProcessScope& scope, const Exhaustion& exhaustion, Finding finding);

}  // namespace gpudoctor::diagnosis
