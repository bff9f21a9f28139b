#pragma once

#include <cstdint>
#include <optional>

#include "recorder/session.hpp"

// Keeps the totals of PyTorch's live tensors for each Python stack that makes them.

namespace gpudoctor::recorder {

/// `stack` is a Python stack. `reserved_bytes` is the size of the whole pool, or 0.
void add_tensor(std::uint64_t address, std::uint64_t bytes, int device, Index stack,
                std::uint64_t reserved_bytes);
/// Does nothing for an address that is no tensor's.
void remove_tensor(std::uint64_t address);

/// Says that autograd records the operation that the thread is about to run from this stack.
void note_recorded_operation(Index stack);
void note_backward_pass();

/// Saves a copy of the totals, and returns the number of this shortage.
std::uint64_t freeze_tensors();

struct LiveTensor {
  std::uint64_t bytes;
  Index stack;
  bool made_in_capture;
};

/// Finds the tensor that starts at the address.
std::optional<LiveTensor> find_tensor(std::uint64_t address);

}  // namespace gpudoctor::recorder
