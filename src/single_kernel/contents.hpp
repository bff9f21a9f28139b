#pragma once

#include <functional>

#include "single_kernel/element.hpp"
#include "single_kernel/task.hpp"

// Computes a buffer's values by index, so that the host never holds a copy of a large buffer. These
// functions, and the functions that they return, throw UsageError.

namespace gpudoctor::single_kernel {

using Contents = std::function<Number(std::uint64_t index)>;

/// Returns the values before the launch. `buffer.fill` must be set.
Contents initial_contents(const LaunchTask& task, const Argument& buffer);

/// Returns the values expected after the launch. `buffer.check` must be set.
Contents expected_contents(const LaunchTask& task, const Argument& buffer);

}  // namespace gpudoctor::single_kernel
