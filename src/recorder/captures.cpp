#include "recorder/captures.hpp"

#include "recorder/hash_map.hpp"
#include "recorder/poll_thread.hpp"
#include "recorder/streams.hpp"

namespace gpudoctor::recorder {
namespace {

enum class Target : std::uint8_t { graph, graphics };

constinit Mutex mutex;
/// The streams on which captures began. Other streams can join a capture through events.
constinit std::array<std::uint64_t, 1024> origins{};
constinit std::uint32_t origin_count = 0;
/// Set once a capture is missing from `origins`. From then on we always ask the driver.
constinit bool missed_a_capture = false;
constinit std::atomic<bool> capturing = false;

std::uint64_t key_for(CUstream handle, Target target) {
  const std::uint64_t stream =
      mix(key_of(handle), handle == CU_STREAM_PER_THREAD ? thread_id() : 0);
  return mix(stream, static_cast<std::uint64_t>(target));
}

std::uint64_t* find_origin(std::uint64_t key) {
  const auto known = std::span(origins).first(origin_count);
  const auto found = std::ranges::find(known, key);
  return found != known.end() ? &*found : nullptr;
}

void note_missed_capture() {
  const Lock lock(mutex);
  missed_a_capture = true;
  capturing = true;
}

bool add_origin(std::uint64_t key) {
  const Lock lock(mutex);
  if (origin_count == origins.size()) return false;
  origins[origin_count++] = key;
  capturing = true;
  return true;
}

/// Returns false if no capture is known to have begun on that stream.
bool remove_origin(std::uint64_t key) {
  const Lock lock(mutex);
  std::uint64_t* origin = find_origin(key);
  if (origin == nullptr) return false;
  *origin = origins[--origin_count];
  capturing = origin_count != 0 || missed_a_capture;
  return true;
}

bool captures_to_graph(CUstream handle) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return !ok(driver.is_capturing(handle, &status)) || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

[[gnu::noinline]] bool captures_to_any_target(CUstream handle) {
  if (captures_to_graph(handle)) return true;
  const Lock lock(mutex);
  return find_origin(key_for(handle, Target::graphics)) != nullptr;
}

CUresult begin(Call& call, CUstream stream, Target target) {
  const PollPause pause;
  mark_all_streams();
  const std::uint64_t key = key_for(call.resolve(stream), target);
  if (!add_origin(key)) note_missed_capture();
  const CUresult result = call();
  if (!ok(result)) remove_origin(key);
  return result;
}

}  // namespace

bool any_capture() { return capturing.load(std::memory_order_relaxed); }

bool is_capturing(CUstream handle) { return any_capture() && captures_to_any_target(handle); }

void forget_capture(CUstream handle) {
  if (any_capture()) remove_origin(key_for(handle, Target::graph));
}

CUresult begin_capture(Call& call, CUstream stream) { return begin(call, stream, Target::graph); }

CUresult end_capture(Call& call, CUstream stream, CUgraph* /*graph*/) {
  CUstream handle = call.resolve(stream);
  const CUresult result = call();
  // Some errors end the capture, and others leave it running.
  if (!ok(result) && captures_to_graph(handle)) return result;
  // A newer driver may have a way to begin a capture that we do not wrap.
  if (!remove_origin(key_for(handle, Target::graph)) && ok(result)) note_missed_capture();
  return result;
}

CUresult begin_graphics_capture(Call& call, CUstream stream, void* /*parameters*/) {
  const CUresult result = begin(call, stream, Target::graphics);
  if (ok(result)) note_loss(channel::unseen_launches);
  return result;
}

CUresult end_graphics_capture(Call& call, CUstream stream) {
  const CUresult result = call();
  if (ok(result)) remove_origin(key_for(call.resolve(stream), Target::graphics));
  return result;
}

}  // namespace gpudoctor::recorder
