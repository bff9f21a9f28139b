#include "recorder/streams.hpp"

#include <string_view>

#include "channel/progress.hpp"
#include "recorder/alignment_padding.hpp"
#include "recorder/captures.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/poll_thread.hpp"
#include "recorder/stopwatch.hpp"

namespace gpudoctor::recorder {
namespace {

constinit Mutex table_mutex;
constinit std::array<Stream, channel::max_streams> streams{};
constinit std::atomic<std::uint32_t> slots_used = 0;
constinit std::atomic<int> pending_markers = 0;
constinit std::atomic<bool> all_were_delayed = false;
constinit std::atomic<bool> waited_at_exit = false;
constinit Mutex unfinished_mutex;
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
  Context* context = session.settings.no_markers == 0 ? context_of(handle) : nullptr;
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
  stream->delayed = all_were_delayed.load();
  stream->backlog = {};
  stream->launch_hash = 0;
  stream->safe_repeats = {};
  stream->operation = {};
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

void mark_even_if_held(Stream& stream) {
  if (!stream.marker_pending || !can_use(stream) || is_capturing(stream.handle)) return;
  channel::Stream& visible = stream.shared_part();
  visible.in_call.store(1, std::memory_order_relaxed);
  write_marker(stream, channel::end_of(visible.launched), NamedBy::recorder);
  visible.in_call.store(0, std::memory_order_relaxed);
  clear_marker_pending(stream);
}

/// Whether waiting longer could still show the end of a launch, or its fault.
bool is_worth_waiting_for(const Stream& stream) {
  if (has_ended(stream)) return false;
  if (!any_capture()) {
    if (can_use(stream)) return true;
    // The stream is destroyed or another thread's, but any stream of its context reports a fault.
    const CUresult result =
        in_context_of(stream, [] { return driver.query_stream(CU_STREAM_LEGACY); });
    if (stops_context(result)) record_failure("", result);
  }
  return shared().context_failed == 0 &&
         channel::progress(shared(), stream.slot) < stream.shared_part().marked;
}

void note_if_unfinished(const Stream& stream) {
  if (!channel::is_busy(shared(), stream.slot)) return;
  const Lock lock(unfinished_mutex);
  shared().unfinished.append(
      channel::front_of(shared(), stream.slot).first.value_or(channel::Launch{}));
}

/// A program that only copies still uses the GPU. The count only has to change, so it may miss
/// some.
void count_copy(const Call& call) {
  if (!std::string_view(call.name()).starts_with("cuMem")) return;
  auto& copies = shared().copies;
  copies.store(copies.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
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
  ++stream.backlog.entries;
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
  if (ok(result) || stops_context(result) || result == CUDA_ERROR_DEINITIALIZED) return;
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
  if (!is_held(stream)) mark_even_if_held(stream);
}

[[gnu::noinline]] bool has_ended(const Stream& stream) {
  if (!channel::is_busy(shared(), stream.slot)) return true;
  // Asking about a stream that is being captured would end the capture.
  if (!can_use(stream) || any_capture()) return false;
  const CUresult result = in_context_of(stream, [&] { return driver.query_stream(stream.handle); });
  if (stops_context(result)) record_failure("", result);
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
  constexpr std::uint64_t timeout_ns = 5000 * ns_per_ms;
  // The runtime destroys its contexts after our exit handler, which has already waited.
  const std::uint64_t deadline = waited_at_exit ? 0 : now_ns() + timeout_ns;
  if (context == nullptr) waited_at_exit = true;
  mark_all_streams();
  for (Stream& stream : all_streams()) {
    if (context != nullptr && stream.context != context) continue;
    // Another thread may be writing the stream's marker, and its context must outlive that call.
    const bool waits = context != nullptr && deadline != 0;
    if (!stream.mutex.try_lock_for(waits ? timeout_ns : 0)) continue;
    mark_even_if_held(stream);
    while (is_worth_waiting_for(stream) && now_ns() < deadline) pause_briefly();
    stream.mutex.unlock();
  }
  read_padding_checks();
  read_stopwatches();
}

void forget_streams(const Context& context) {
  forget_stopwatches(context);
  for (Stream& stream : all_streams()) {
    if (stream.context != &context) continue;
    const Lock lock(stream.mutex);
    if (stream.context != &context) continue;
    note_if_unfinished(stream);
    clear_marker_pending(stream);
    stream.key = 0;
    stream.shared_part().context = 0;
  }
}

Stream* mark_before_other_work(CUstream handle, bool delays) {
  const bool nothing_to_do = !delays && pending_markers == 0;
  Stream* stream = nothing_to_do || is_capturing(handle) ? nullptr : lock_stream(handle);
  if (stream == nullptr) return nullptr;
  mark_other_streams(*stream);
  mark(*stream);
  if (delays) stream->delayed.store(true, std::memory_order_relaxed);
  stream->mutex.unlock();
  return stream;
}

CUresult queue_work(Call& call, CUstream stream, bool delays) {
  count_copy(call);
  const Stream* known = mark_before_other_work(call.resolve(stream), delays);
  if (known == nullptr) return call();
  auto& in_call = known->shared_part().in_call;
  in_call.store(1, std::memory_order_relaxed);
  const CUresult result = call();
  in_call.store(0, std::memory_order_relaxed);
  return result;
}

CUresult queue_fill(Call& call, CUstream stream, std::uint64_t bytes) {
  // Libraries clear a few bytes before many of their kernels. With no other stream to wait for,
  // that takes no time, so the pending marker can follow it.
  constexpr std::uint64_t small_bytes = 1 << 20;
  if (bytes > small_bytes || (slots_used > 1 && !session.settings.few_markers()) ||
      any_stream_was_held())
    return queue_work(call, stream, false);
  count_copy(call);
  return call();
}

CUresult wait_for_device(Call& call) {
  count_copy(call);
  mark_all_streams();
  const CUresult result = call();
  // A held stream got no marker before the call, and the poll thread cannot mark every stream.
  if (any_stream_was_held()) mark_all_streams();
  read_padding_checks();
  return result;
}

CUresult delay_all_streams(Call& call) {
  mark_all_streams();
  all_were_delayed = true;
  for (Stream& stream : all_streams()) stream.delayed = true;
  return call();
}

CUresult destroy_stream(Call& call, CUstream stream) {
  forget_capture(stream);
  if (Stream* known = stream != nullptr && !is_default(stream) ? find(key_of(stream)) : nullptr) {
    const Lock lock(known->mutex);
    // An idle stream may have lost its slot in the meantime.
    if (known->key == key_of(stream)) {
      mark_even_if_held(*known);
      clear_marker_pending(*known);
      known->key = 0;
    }
  }
  return call();
}

}  // namespace gpudoctor::recorder
