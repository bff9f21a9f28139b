#pragma once

#include <cstdint>

#include "channel/table.hpp"

// The tensors inside PyTorch's pool, by the Python stack that made them.
//
// Time is counted in steps. A step begins at each backward pass, and at each tensor that the
// program's own loop makes. So all the layers of one call to a model fall into one step.

namespace gpudoctor::channel {

enum class Purpose : std::uint8_t {
  other,    ///< made outside any model
  forward,  ///< made inside a model's call
  backward,
  weights,
  optimizer,
};

struct TensorTime {
  std::uint64_t step;
  std::uint64_t model_calls;  ///< steps in which a model made a tensor
};

/// How a figure has risen since it last fell to below half of its highest value.
struct Rise {
  std::uint64_t highest;
  std::uint64_t steps;  ///< in which it passed its highest value
  TensorTime first, last;
};

struct TensorTotals {
  std::uint64_t live, live_bytes;
  Rise count, bytes;
  std::uint32_t for_backward;  ///< autograd was recording the operation
};

struct TensorSite {
  Index stack;
  std::int32_t device;
  Purpose purpose;
  /// Copying every site at each new peak would be slow. A site saves `at_peak` just before its
  /// first change after a peak, so `now` still holds unless this is the latest peak's number.
  std::uint64_t peak_number;
  TensorTotals now, at_peak, at_shortage;
};

struct Tensors {
  std::uint64_t live_bytes, peak_bytes, reserved_peak_bytes;
  std::uint64_t peak_number, shortage_number;
  TensorTime now, time_of_peak, time_of_shortage;
  std::uint64_t backward_passes;
  Table<std::uint64_t, 128> samples;  ///< of `live_bytes`, evenly over the steps
  Table<TensorSite, 16384> sites;
};

}  // namespace gpudoctor::channel
