#pragma once

#include <cstdint>

#include "recorder/python_stack.hpp"

// Links each node of a backward pass to the Python stacks of its forward operation and of the call
// to `backward`. PyTorch names a node by the thread that made it and its number on that thread.

namespace gpudoctor::recorder {

void note_forward_operation(std::uint64_t thread, std::uint64_t number);

/// `task` is PyTorch's object for one backward pass.
void note_backward_call(const void* task);

/// Gives no link for a task that was not noted, because its nodes may have another layout.
BackwardLink link_for_node(const void* task, const void* node);

}  // namespace gpudoctor::recorder
