#pragma once

#include "recorder/call.hpp"

// Tracks the stream captures that are under way. A marker on a capturing stream would become a node
// of the program's graph, and a query would invalidate the capture.

namespace gpudoctor::recorder {

bool any_capture();
/// Asks the driver only while some capture is under way, so that other launches cost no call.
bool is_capturing(CUstream handle);
/// Call this when the stream is destroyed, which ends its capture.
void forget_capture(CUstream handle);

CUresult begin_capture(Call& call, CUstream stream);
CUresult end_capture(Call& call, CUstream stream, CUgraph* graph);
/// These capture into a command list of Direct3D or Vulkan, which runs the work without CUDA.
CUresult begin_graphics_capture(Call& call, CUstream stream, void* parameters);
CUresult end_graphics_capture(Call& call, CUstream stream);

}  // namespace gpudoctor::recorder
