#include "recorder/streams.hpp"

#include "channel/progress.hpp"
#include "recorder/alignment_padding.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/poll_thread.hpp"

namespace gpudoctor::recorder {
namespace {

constinit Mutex table_mutex;
constinit std::array<Stream, channel::max_streams> streams{};
constinit std::atomic<std::uint32_t> slots_used = 0;
constinit std::atomic<int> pending_markers = 0;
constinit std::atomic<int> captures = 0;
constinit std::atomic<bool> dependent_launches = false;

bool is_default(CUstream handle) {
  return handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

/// A default stream is a different one in each context, or on each thread.
std::uint64_t key_for(CUstream handle) {
  if (!is_default(handle)) return key_of(handle);
  CUcontext context = nullptr;
  driver.current_context(&context);
  if (context == nullptr) return 0;
  return mix(key_of(context), handle == CU_STREAM_PER_THREAD ? thread_id() : 0) | 1;
}

Stream* find(std::uint64_t key) {
  if (streams[this_thread.last_stream].key == key) return &streams[this_thread.last_stream];
  for (Stream& stream : all_streams()) {
    if (stream.key != key) continue;
    this_thread.last_stream = stream.slot;
    return &stream;
  }
  return nullptr;
}

/// Returns an unused slot, locked. Returns null if all streams are busy.
Stream* free_slot() {
  const auto take_idle = [](bool retired_only) -> Stream* {
    for (Stream& stream : all_streams()) {
      if ((retired_only && stream.key != 0) || !stream.mutex.try_lock()) continue;
      if (!stream.marker_pending && !channel::is_busy(shared(), stream.slot)) return &stream;
      stream.mutex.unlock();
    }
    return nullptr;
  };
  if (Stream* retired = take_idle(true)) return retired;
  const std::uint32_t slot = slots_used;
  if (slot == streams.size()) return take_idle(false);
  streams[slot].slot = slot;
  streams[slot].mutex.lock();
  shared().stream_slots = ++slots_used;
  return &streams[slot];
}

channel::Stream::Kind kind_of(CUstream handle) {
  if (handle == CU_STREAM_LEGACY) return channel::Stream::legacy;
  unsigned flags = 0;
  if (handle != CU_STREAM_PER_THREAD) driver.stream_flags(handle, &flags);
  return (flags & CU_STREAM_NON_BLOCKING) != 0 ? channel::Stream::independent
                                               : channel::Stream::blocking;
}

Context* context_of(CUstream handle) {
  if (is_default(handle)) return current_context();
  CUcontext context = nullptr;
  return ok(driver.stream_context(handle, &context)) ? adopt_context(context) : nullptr;
}

[[gnu::cold, gnu::noinline]] bool add(CUstream handle, std::uint64_t key) {
  Context* context = context_of(handle);
  if (context == nullptr) return false;
  if (!driver.write_value || device_address(*context, &page_of(*context)) == 0) {
    note_loss(channel::lost_markers);
    return false;
  }
  const Lock lock(table_mutex);
  if (find(key) != nullptr) return true;
  Stream* stream = free_slot();
  if (stream == nullptr) {
    note_loss(channel::lost_streams);
    return false;
  }
  stream->handle = handle;
  stream->context = context;
  stream->owner = handle == CU_STREAM_PER_THREAD ? thread_id() : 0;
  stream->delayed = false;
  stream->launch_hash = 0;
  channel::Stream& visible = stream->shared_part();
  // Starting at the current launch number makes the launches of the slot's last stream count as
  // ended.
  const std::uint64_t now = shared().launch_numbers;
  visible.context = 0;
  visible.launched = now;
  visible.marked = channel::end_of(now);
  visible.kind = kind_of(handle);
  page_of(*context).markers[stream->slot] = static_cast<std::uint32_t>(channel::end_of(now));
  visible.context = context->index;
  stream->key = key;
  stream->mutex.unlock();
  return true;
}

bool can_use(const Stream& stream) {
  return stream.key != 0 && (stream.owner == 0 || stream.owner == thread_id());
}

/// Runs `action` with the stream's context current, which a default stream's handle needs.
template <typename Action>
CUresult in_context_of(const Stream& stream, Action action) {
  CUcontext own = stream.context.load()->handle;
  CUcontext current = nullptr;
  if (ok(driver.current_context(&current)) && current == own) return action();
  const ContextScope scope(own);
  return action();
}

/// Does not wait for the lock, because the thread that holds it may be blocked on a full queue.
void mark_unless_busy(Stream& stream) {
  if (!stream.marker_pending || !stream.mutex.try_lock()) return;
  mark(stream);
  stream.mutex.unlock();
}

}  // namespace

std::span<Stream> all_streams() { return std::span(streams).first(slots_used); }

Stream* lock_stream(CUstream handle) {
  const std::uint64_t key = key_for(handle);
  while (key != 0) {
    Stream* stream = find(key);
    if (stream == nullptr) {
      if (!add(handle, key)) break;
      continue;
    }
    stream->mutex.lock();
    if (stream->key == key) return stream;
    stream->mutex.unlock();
  }
  return nullptr;
}

void write_marker(Stream& stream, std::uint64_t value, NamedBy named_by) {
  stream.shared_part().marked.store(value, std::memory_order_release);
  Context& context = *stream.context;
  auto& marker = page_of(context).markers[stream.slot];
  const CUdeviceptr address = device_address(context, &marker);
  const auto write = [&] {
    // This version of the call refuses CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER.
    return driver.write_value(stream.handle, address, static_cast<std::uint32_t>(value),
                              CU_STREAM_WRITE_VALUE_DEFAULT);
  };
  const bool is_current = named_by == NamedBy::program && is_default(stream.handle);
  const CUresult result = is_current ? write() : in_context_of(stream, write);
  if (ok(result) || is_fault(result) || result == CUDA_ERROR_DEINITIALIZED) return;
  // Without its marker, the launch would look stuck for ever.
  marker = static_cast<std::uint32_t>(value);
  note_loss(channel::lost_markers);
}

void set_marker_pending(Stream& stream) {
  if (stream.marker_pending) return;
  stream.marker_pending = true;
  ++pending_markers;
}

void clear_marker_pending(Stream& stream) {
  if (!stream.marker_pending) return;
  stream.marker_pending = false;
  --pending_markers;
}

[[gnu::noinline]] void mark(Stream& stream) {
  if (!stream.marker_pending || !can_use(stream) || is_capturing(stream.handle)) return;
  write_marker(stream, channel::end_of(stream.shared_part().launched), NamedBy::recorder);
  clear_marker_pending(stream);
}

[[gnu::noinline]] bool has_ended(const Stream& stream) {
  if (!channel::is_busy(shared(), stream.slot)) return true;
  // Asking about a stream that is being captured would end the capture.
  if (!can_use(stream) || any_capture()) return false;
  const CUresult result = in_context_of(stream, [&] { return driver.query_stream(stream.handle); });
  if (is_fault(result)) record_failure("", result);
  return result != CUDA_ERROR_NOT_READY;
}

void mark_other_streams(const Stream& stream) {
  // Another stream may be between the two launches of a dependent pair.
  if (pending_markers == (stream.marker_pending ? 1 : 0) || dependent_launches) return;
  for (Stream& other : all_streams()) {
    if (&other != &stream) mark_unless_busy(other);
  }
}

bool others_are_marked() { return pending_markers == 1; }

void mark_all_streams() {
  if (pending_markers == 0) return;
  for (Stream& stream : all_streams()) mark_unless_busy(stream);
}

void note_dependent_launch() { dependent_launches = true; }
bool uses_dependent_launches() { return dependent_launches; }

void drain(const Context* context) {
  constexpr std::uint64_t timeout_ns = 250 * ns_per_ms;
  mark_all_streams();
  const std::uint64_t deadline = now_ns() + timeout_ns;
  for (Stream& stream : all_streams()) {
    if ((context != nullptr && stream.context != context) || !stream.mutex.try_lock()) continue;
    while (!has_ended(stream) && now_ns() < deadline) pause_briefly();
    if (!has_ended(stream) && context == nullptr) note_loss(channel::unfinished_at_exit);
    stream.mutex.unlock();
  }
  read_padding_checks();
}

void forget_streams(const Context& context) {
  for (Stream& stream : all_streams()) {
    if (stream.context != &context) continue;
    const Lock lock(stream.mutex);
    if (stream.context != &context) continue;
    clear_marker_pending(stream);
    stream.key = 0;
    stream.shared_part().context = 0;
  }
}

bool any_capture() { return captures.load(std::memory_order_relaxed) > 0; }

bool is_capturing(CUstream handle) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return any_capture() &&
         (!ok(driver.is_capturing(handle, &status)) || status != CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult queue_work(Call& call, CUstream stream, bool delays) {
  CUstream handle = call.resolve(stream);
  if ((delays || pending_markers != 0) && !is_capturing(handle)) {
    if (Stream* known = lock_stream(handle)) {
      mark_other_streams(*known);
      mark(*known);
      known->delayed = known->delayed || delays;
      known->mutex.unlock();
    }
  }
  return call();
}

CUresult wait_for_device(Call& call) {
  mark_all_streams();
  const CUresult result = call();
  read_padding_checks();
  return result;
}

CUresult begin_capture(Call& call) {
  const PollPause pause;
  mark_all_streams();
  ++captures;
  const CUresult result = call();
  if (!ok(result)) --captures;
  return result;
}

CUresult end_capture(Call& call, CUstream /*stream*/, CUgraph* /*graph*/) {
  const CUresult result = call();
  if (ok(result) || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
      result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
    --captures;
  return result;
}

CUresult destroy_stream(Call& call, CUstream stream) {
  if (Stream* known = stream != nullptr && !is_default(stream) ? find(key_of(stream)) : nullptr) {
    const Lock lock(known->mutex);
    // An idle stream may have lost its slot in the meantime.
    if (known->key == key_of(stream)) {
      mark(*known);
      clear_marker_pending(*known);
      known->key = 0;
    }
  }
  return call();
}

}  // namespace gpudoctor::recorder
