#include "capture.hpp"

#include <utility>

namespace gpudoctor::driver_double {
namespace {

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

bool restricts_this_thread(const Graph& capture) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  if (capture.capturing_thread == std::this_thread::get_id()) {
    return capture.capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
  }
  return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
         capture.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

/// The legacy stream cannot be used while a blocking stream of its context is captured.
Graph* capture_that_blocks(const Stream& stream) {
  if (!stream.legacy) return nullptr;
  for (const auto* other : handles<Stream>().live()) {
    const bool blocking = (other->flags & CU_STREAM_NON_BLOCKING) == 0;
    if (other->context == stream.context && blocking && other->capture != nullptr)
      return other->capture;
  }
  return nullptr;
}

CUstreamCaptureStatus status_of(const Stream& stream) {
  require(capture_that_blocks(stream) == nullptr, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (stream.capture == nullptr) return CU_STREAM_CAPTURE_STATUS_NONE;
  return stream.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

}  // namespace

void capture_node(Stream& stream, Node node) {
  require(!stream.capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  stream.ends_in_kernel = node.step.type == CU_GRAPH_NODE_TYPE_KERNEL;
  node.dependencies = stream.capture_tail;
  stream.capture_tail = {add_node(*stream.capture, std::move(node))};
}

void refuse_during_capture(const Stream& stream) {
  if (auto* capture = capture_that_blocks(stream)) {
    capture->invalidated = true;
    throw Refusal{CUDA_ERROR_STREAM_CAPTURE_IMPLICIT};
  }
  if (stream.capture == nullptr) return;
  stream.capture->invalidated = true;
  throw Refusal{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
}

void refuse_during_capture() {
  for (const auto* stream : handles<Stream>().live()) {
    if (stream->capture != nullptr && restricts_this_thread(*stream->capture)) {
      refuse_during_capture(*stream);
    }
  }
}

extern "C" {

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
  return call(__func__, [&] {
    auto& stream = resolve(handle);
    require(!stream.legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(stream.capture == nullptr, CUDA_ERROR_ILLEGAL_STATE);
    stream.capture = handles<Graph>().add(
        {.capture_mode = mode, .capturing_thread = std::this_thread::get_id()});
  });
}

CUresult cuStreamBeginCapture_v99(CUstream handle, CUstreamCaptureMode mode) {
  return cuStreamBeginCapture_v2(handle, mode);
}

// These have labels, because only newer headers have the types of their parameters.
CUresult begin_recapture(CUstream, CUstreamCaptureMode, CUgraph, void*,
                         void*) asm("cuStreamBeginRecaptureToGraph");
CUresult begin_graphics_capture(CUstream, void*) asm("cuStreamBeginCaptureToCig");
CUresult end_graphics_capture(CUstream) asm("cuStreamEndCaptureToCig");

CUresult begin_recapture(CUstream handle, CUstreamCaptureMode mode, CUgraph graph, void*, void*) {
  const CUresult result = cuStreamBeginCapture_v2(handle, mode);
  if (result != CUDA_SUCCESS) return result;
  return call(__func__, [&] { resolve(handle).capture->recaptures = &handles<Graph>()[graph]; });
}

CUresult begin_graphics_capture(CUstream handle, void*) {
  return call(__func__, [&] { resolve(handle).captures_for_graphics = true; });
}

CUresult end_graphics_capture(CUstream handle) {
  return call(__func__, [&] {
    require(std::exchange(resolve(handle).captures_for_graphics, false), CUDA_ERROR_ILLEGAL_STATE);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return call(__func__, [&] {
    auto* captured = resolve(handle).capture;
    require(captured != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    require(captured->capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                captured->capturing_thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    for (auto* stream : handles<Stream>().live()) {
      if (stream->capture != captured) continue;
      stream->capture = nullptr;
      stream->capture_tail.clear();
    }
    if (captured->recaptures != nullptr &&
        captured->recaptures->nodes.size() != captured->nodes.size())
      captured->invalidated = true;
    *graph = captured->invalidated ? nullptr : captured;
    require(!captured->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call(__func__, [&] { *status = status_of(resolve(stream)); });
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t*,
                                   CUgraph*, const CUgraphNode** last_nodes, size_t* count) {
  return call(__func__, [&] {
    const Stream& stream = resolve(handle);
    *status = status_of(stream);
    *last_nodes = stream.capture_tail.data();
    *count = stream.capture_tail.size();
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, thread_mode);
  return CUDA_SUCCESS;
}
}

}  // namespace gpudoctor::driver_double
