#include <algorithm>
#include <chrono>

#include "stream.hpp"

struct CUevent_st {
  gpudoctor::driver_double::Mark mark;
  std::chrono::steady_clock::time_point time;
  CUgraph capture = nullptr;
  std::vector<CUgraphNode> capture_tail;
};

namespace gpudoctor::driver_double {
namespace {

using Event = CUevent_st;

void require_complete(const Event& event) {
  if (event.mark.stream != nullptr) require_no_fault(*event.mark.stream->context);
  require(event.mark.reached(), CUDA_ERROR_NOT_READY);
}

}  // namespace

extern "C" {

CUresult cuEventCreate(CUevent* event, unsigned) {
  return call(__func__, [&] {
    current_context();
    *event = handles<Event>().add({});
  });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return call(__func__, [&] { handles<Event>().remove(&handles<Event>()[event]); });
}

CUresult cuEventRecord(CUevent handle, CUstream on) {
  return call(__func__, [&] {
    auto& event = handles<Event>()[handle];
    auto& stream = resolve(on);
    event.capture = stream.capture;
    event.capture_tail = stream.capture_tail;
    if (stream.capture != nullptr) return;
    const auto note_time = [&event] {
      event.time = std::chrono::steady_clock::now();
      return CUDA_SUCCESS;
    };
    submit(stream, {note_time});
    event.mark = {&stream, stream.submitted};
  });
}

CUresult cuEventQuery(CUevent event) {
  return call(__func__, [&] { require_complete(handles<Event>()[event]); });
}

CUresult cuEventSynchronize(CUevent handle) {
  return call(__func__, [&] {
    const auto& event = handles<Event>()[handle];
    await([&] { return event.mark.reached(); });
    require_complete(event);
  });
}

CUresult cuEventElapsedTime_v2(float* ms, CUevent start, CUevent end) {
  return call(__func__, [&] {
    require_complete(handles<Event>()[start]);
    require_complete(handles<Event>()[end]);
    *ms = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  });
}

CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(ms, start, end);
}

// Unlike the driver, this affects only the streams that exist already.
CUresult cuCtxWaitEvent(CUcontext context, CUevent event) {
  std::vector<CUstream> streams;
  CUresult result = call(__func__, [&] {
    std::ranges::copy_if(
        handles<Stream>().live(), std::back_inserter(streams),
        [&](CUstream stream) { return stream->context == context && !stream->destroyed; });
  });
  for (auto* stream : streams) {
    if (result == CUDA_SUCCESS) result = cuStreamWaitEvent(stream, event, 0);
  }
  return result;
}

CUresult cuStreamWaitEvent(CUstream waiting, CUevent handle, unsigned) {
  return call(__func__, [&] {
    const auto& event = handles<Event>()[handle];
    auto& stream = resolve(waiting);
    if (event.capture == nullptr) {
      submit(stream, {.after = {event.mark}});
      return;
    }
    // Waiting for a captured event draws the stream into the capture.
    stream.capture = event.capture;
    std::ranges::copy(event.capture_tail, std::back_inserter(stream.capture_tail));
  });
}
}

}  // namespace gpudoctor::driver_double
