#pragma once

#include <functional>

#include "single_kernel/element.hpp"
#include "single_kernel/task.hpp"

// A buffer's values by index, so that the host never holds a copy of a large one. These functions,
// and those they return, throw UsageError.

namespace gpudoctor::single_kernel {

using Contents = std::function<Number(std::uint64_t index)>;

/// What the buffer holds before the launch. It must have a fill.
Contents initial_contents(const LaunchTask& task, const Argument& buffer);

/// What it should hold afterwards. It must have a check.
Contents expected_contents(const LaunchTask& task, const Argument& buffer);

}  // namespace gpudoctor::single_kernel
