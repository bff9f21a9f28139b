#pragma once

#include <cstdint>

#include "channel/table.hpp"

// Python stacks form a tree, because they share their outer frames. A stack is the position of its
// innermost frame.

namespace gpudoctor::channel {

/// A frame without a file stands for PyTorch's autograd engine. Its caller is the stack that called
/// `backward`, which is usually on another thread.
struct PythonFrame {
  Index caller;
  Name file, function;
  std::int32_t line;
  Index forward;  ///< for the engine, the stack of the operation whose gradient it computes
};

// Every member of the channel that holds a call's stack has the native and the Python stack in one
// number.
inline constexpr std::uint32_t native_stack_bits = 15;
inline constexpr std::uint32_t max_python_frames = (1U << (32 - native_stack_bits)) - 1;

constexpr Index join_stacks(Index native, Index python) {
  return native | python << native_stack_bits;
}
constexpr Index native_part(Index stack) { return stack & ((1U << native_stack_bits) - 1); }
constexpr Index python_part(Index stack) { return stack >> native_stack_bits; }

}  // namespace gpudoctor::channel
