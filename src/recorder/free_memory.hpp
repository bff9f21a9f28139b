#pragma once

#include <cstdint>

#include "recorder/call.hpp"

// Reads free device memory from the driver, and lowers it to fit a simulated budget.

namespace gpudoctor::recorder {

struct FreeMemory {
  bool known = false;
  std::uint64_t free = 0;
  std::uint64_t total = 0;
};

bool has_budget(Index device);
bool is_simulated(Index device);
bool exceeds_budget(Index device, std::uint64_t bytes);
void charge_budget(Index device, std::uint64_t bytes);
void refund_budget(Index device, std::uint64_t bytes);

/// Unknown while the device has no context, unless there is a budget.
FreeMemory free_memory(Index device);

enum class Sample { now, if_changed };

/// `if_changed` asks the driver only when enough was allocated or freed, and enough time has
/// passed.
void sample_free_memory(Index device, Sample when, std::uint64_t changed_bytes = 0);

/// Notes that a graph with an allocation node was instantiated at this call stack. The driver owns
/// the memory of such nodes, so from then on we ask it for their total.
void note_graph_allocation(Index stack);

/// Saves the totals by call site, and returns the figures for a refused request. Pass 0 bytes if
/// the size is unknown.
FailureDetails shortage(Index device, std::uint64_t requested_bytes);
FailureDetails shortage_in_current_context(std::uint64_t requested_bytes);

CUresult get_memory_info(Call& call, std::size_t* free, std::size_t* total);

}  // namespace gpudoctor::recorder
