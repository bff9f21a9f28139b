#include "recorder/launches.hpp"

#include "channel/progress.hpp"
#include "recorder/alignment_padding.hpp"
#include "recorder/allocations.hpp"
#include "recorder/call_stack.hpp"
#include "recorder/captures.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/graph_origins.hpp"
#include "recorder/graph_table.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/kernels.hpp"
#include "recorder/launch_samples.hpp"
#include "recorder/marker_sharing.hpp"
#include "recorder/poll_thread.hpp"
#include "recorder/profile.hpp"
#include "recorder/stream_conflicts.hpp"
#include "recorder/streams.hpp"
#include "recorder/timeline.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Launch;

/// Kernels that wait for each other would deadlock if --pinpoint waited for ever.
constexpr std::uint64_t pinpoint_timeout_ns = 2000 * ns_per_ms;

constexpr std::size_t cache_line = 64;

constinit Mutex pinpoint_mutex;

/// Queues the previous launch's marker, unless this launch can share it.
void mark_previous_launch(Stream& stream, Launch& launch, bool held) {
  const bool skips = held && stream.backlog.unmarked < Backlog::launches_per_marker_when_held;
  const bool shares =
      shares_marker(stream, launch, skips || (launch.flags & Launch::dependent) != 0);
  if (stream.marker_pending && shares) {
    launch.flags |= Launch::shares_marker;
  } else if (stream.marker_pending) {
    write_marker(stream, channel::end_of(launch.previous), NamedBy::program);
  }
  if (held) {
    // On a held stream, other work may be queued between this launch and its marker.
    launch.flags |= Launch::inexact_time;
    if ((launch.flags & Launch::shares_marker) == 0) stream.backlog.unmarked = 0;
  }
  if (!stream.delayed.load(std::memory_order_relaxed)) return;
  stream.delayed.store(false, std::memory_order_relaxed);
  if (!held || (launch.flags & Launch::shares_marker) == 0) launch.flags |= Launch::delayed;
}

/// If the slot holds a launch that is still running, its stream keeps a copy.
[[gnu::noinline]] void keep_if_running(const channel::Slot<Launch>& slot) {
  const auto stream = slot.peek<Index>(offsetof(Launch, stream));
  if (stream == 0) return;
  const std::uint64_t done = channel::progress(shared(), stream - 1);
  if (done >= channel::end_of(slot.peek<std::uint64_t>(offsetof(Launch, number))) ||
      done < channel::end_of(slot.peek<std::uint64_t>(offsetof(Launch, previous))))
    return;
  if (const auto running = slot.get(); running && running->stream == stream)
    shared().streams[stream - 1].running_launch.put(*running);
}

void store(const Stream& stream, const Launch& launch) {
  auto& slot = shared().launches[launch.number % channel::launch_ring_size];
  // The GPU's writes keep the marker out of the caches, so we try its last known value first.
  const bool known_to_have_ended =
      slot.peek<Index>(offsetof(Launch, stream)) == launch.stream &&
      channel::end_of(slot.peek<std::uint64_t>(offsetof(Launch, number))) <=
          stream.backlog.progress;
  if (!known_to_have_ended) keep_if_running(slot);
  slot.put(launch);
  // The ring is larger than the caches, so we prefetch the next slot while the driver launches.
  const auto* next = reinterpret_cast<const char*>(
      &shared().launches[(launch.number + 1) % channel::launch_ring_size]);
  for (std::size_t line = 0; line < sizeof slot + cache_line; line += cache_line)
    __builtin_prefetch(next + line, 1);
}

void count(const Launch& launch) {
  shared().accepted_launches.fetch_add(1, std::memory_order_relaxed);
  channel::Kernel* kernel = shared().kernels.find(launch.kernel);
  if (kernel == nullptr) return;
  // Other threads may be launching the same kernel.
  const auto set = [](std::uint32_t& word, std::uint32_t value) {
    std::atomic_ref(word).store(value, std::memory_order_relaxed);
  };
  std::atomic_ref(kernel->launches).fetch_add(1, std::memory_order_relaxed);
  set(kernel->device, launch.device);
  set(kernel->last_stack, launch.stack);
  set(kernel->last_geometry.shared_bytes, launch.geometry.shared_bytes);
#pragma GCC unroll 3
  for (std::size_t axis = 0; axis < launch.geometry.grid.size(); ++axis) {
    set(kernel->last_geometry.grid[axis], launch.geometry.grid[axis]);
    set(kernel->last_geometry.block[axis], launch.geometry.block[axis]);
  }
}

void finish_launch(Stream& stream, const Launch& launch) {
  const std::uint32_t copies = session.settings.guard_alignment != 0
                                   ? queue_padding_checks(*stream.context, stream.handle, launch)
                                   : 0;
  stream.backlog.entries += copies;
  // Only this thread can use its per-thread stream, so the poll thread could not add the marker.
  const bool per_thread =
      stream.owner != 0 && !uses_dependent_launches() && !session.settings.few_markers();
  if (copies != 0 || per_thread || session.settings.pinpoint != 0) mark(stream);
  if (session.settings.pinpoint == 0) return;
  const std::uint64_t deadline = now_ns() + pinpoint_timeout_ns;
  while (!has_ended(stream) && now_ns() < deadline) pause_briefly();
}

CUresult launch_on(Stream& stream, Call& call, Launch& launch, bool held) {
  channel::Stream& visible = stream.shared_part();
  launch.stream = stream.slot + 1;
  launch.device = stream.context.load()->device;
  launch.previous = visible.launched;
  visible.in_call.store(1, std::memory_order_relaxed);
  if (!session.settings.few_markers()) mark_other_streams(stream);
  mark_previous_launch(stream, launch, held);
  set_marker_pending(stream);
  launch.number = ++shared().launch_numbers;
  if (others_are_marked()) launch.flags |= Launch::others_marked;
  if ((launch.flags & Launch::delayed) != 0)
    write_marker(stream, channel::start_of(launch.number), NamedBy::program);
  if (launch.graph != 0) page_of(*stream.context).graph_step = 0;
  store(stream, launch);
  visible.launched.store(launch.number, std::memory_order_release);

  const CUresult result =
      keeps_timeline() ? launch_in_timeline(call, stream, launch, held) : call();
  visible.in_call.store(0, std::memory_order_relaxed);
  if (ok(result)) {
    if (!held) finish_launch(stream, launch);
    return result;
  }
  visible.launched = launch.previous;
  launch.flags |= Launch::refused;
  shared().launches[launch.number % channel::launch_ring_size].put(launch);
  stream.launch_hash = 0;
  if ((launch.flags & Launch::shares_marker) == 0) clear_marker_pending(stream);
  return result;
}

[[gnu::cold, gnu::noinline]] CUresult launch_on_held(Stream& stream, Call& call, Launch& launch) {
  const std::uint64_t began_ns = now_ns();
  const CUresult result = launch_on(stream, call, launch, true);
  // The copies of the padding would fill the queue just as the markers do.
  if (shared().guard.with_padding != 0) note_loss(channel::lost_padding_checks);
  note_held_launch(stream, began_ns);
  return result;
}

[[gnu::noinline]] CUresult capture(Call& call, CUstream handle, const Launch& launch) {
  const CUresult result = call();
  if (ok(result)) note_captured_launch(handle, launch);
  return result;
}

/// The sanitizer may log an error of a launch and then never return, so we cannot sample it after.
bool is_sampled_first(const Launch& launch) {
  return session.settings.under_sanitizer != 0 && launch.number != 0 && launch.stream == 0;
}

CUresult launch_followed(Call& call, CUstream handle, Launch& launch) {
  if (is_capturing(handle)) return capture(call, handle, launch);
  Stream* stream = lock_stream(handle);
  if (stream == nullptr) {
    // The number orders the launch among the frees, for the check of its arguments.
    launch.number = ++shared().launch_numbers;
    if (is_sampled_first(launch)) sample_launch(launch);
    return call();
  }
  start_poll_thread();
  const bool held = stream->backlog.needs_review() && review_backlog(*stream);
  const CUresult result =
      held ? launch_on_held(*stream, call, launch) : launch_on(*stream, call, launch, false);
  stream->mutex.unlock();
  return result;
}

[[gnu::cold, gnu::noinline]] CUresult refused(Call& call, CUresult result, Launch& launch,
                                              CUfunction function) {
  if (stops_context(result)) return result;
  const Context* context = current_context();
  if (launch.device == 0 && context != nullptr) launch.device = context->device;
  FailureDetails details =
      result == CUDA_ERROR_OUT_OF_MEMORY ? shortage(launch.device, 0) : FailureDetails{};
  details.launch = &launch;
  details.resources = kernel_resources(function);
  return call.failed(result, details);
}

[[gnu::cold, gnu::noinline]] CUresult apply_profile(Call& call, Launch& launch,
                                                    CUfunction function) {
  FailureDetails details{
      .launch = &launch, .resources = kernel_resources(function), .by_profile = true};
  const CUresult answer = ask_profile(launch, details.resources);
  if (ok(answer)) return answer;
  if (const Context* context = current_context()) launch.device = context->device;
  this_thread.driver_message[0] = 0;
  return call.failed(answer, details);
}

CUresult launch(Call& call, CUstream stream, Launch& launch, CUfunction function) {
  const CallStack stack = capture_stack(mix(key_of(function), launch.graph));
  launch.stack = stack.index;
  if (stack.approximate) launch.flags |= Launch::approximate_stack;
  if (stack.in_cublas) launch.flags |= Launch::by_cublas;
  if (has_profile() && function != nullptr) {
    if (const CUresult answer = apply_profile(call, launch, function); !ok(answer)) return answer;
  }

  const bool alone = session.settings.pinpoint != 0;
  if (alone) pinpoint_mutex.lock();
  const CUresult result = launch_followed(call, call.resolve(stream), launch);
  if (alone) pinpoint_mutex.unlock();
  if (!ok(result)) return refused(call, result, launch, function);
  count(launch);
  if (launch.number != 0) check_for_freed_arguments(launch);
  if (checks_stream_order()) check_launch_order(launch, call.resolve(stream));
  if (session.settings.sample_launches != 0 && !is_sampled_first(launch)) sample_launch(launch);
  return result;
}

bool may_start_early(const CUlaunchConfig& config) {
  if (config.attrs == nullptr) return false;
  return std::ranges::any_of(
      std::span(config.attrs, config.numAttrs), [](const CUlaunchAttribute& attribute) {
        return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
               attribute.value.programmaticStreamSerializationAllowed != 0;
      });
}

}  // namespace

CUresult launch_kernel(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y,
                       unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                       unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,  grid_z,       block_x,
                              block_y, block_z, shared_bytes, stream};
  return launch_configured(call, &config, function, parameters, extra);
}

[[gnu::flatten]] CUresult launch_configured(Call& call, const CUlaunchConfig* config,
                                            CUfunction function, void** parameters, void** extra) {
  if (config == nullptr) return call();
  Launch next{.geometry = {{config->gridDimX, config->gridDimY, config->gridDimZ},
                           {config->blockDimX, config->blockDimY, config->blockDimZ},
                           config->sharedMemBytes}};
  describe_kernel(next, function, parameters, extra);
  // Its totals change after the driver's call, which gives their line time to arrive.
  __builtin_prefetch(shared().kernels.find(next.kernel), 1);
  if (may_start_early(*config)) {
    next.flags |= Launch::dependent;
    note_dependent_launch();
  }
  return launch(call, config->hStream, next, function);
}

CUresult launch_graph(Call& call, CUgraphExec graph, CUstream stream) {
  Launch whole = describe_graph(graph);
  const CUresult result = launch(call, stream, whole, nullptr);
  if (ok(result)) check_graph_arguments(graph, whole);
  return result;
}

}  // namespace gpudoctor::recorder
