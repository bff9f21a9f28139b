#include "recorder/fault.hpp"

#include "channel/progress.hpp"
#include "recorder/allocations.hpp"
#include "recorder/graph_table.hpp"
#include "recorder/mutex.hpp"
#include "recorder/thread_state.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Launch;

constinit Mutex mutex;
constinit bool named = false;

void add_suspect(const Launch& launch) {
  auto& suspects = shared().suspects;
  for (const channel::ResolvedLaunch& known : suspects.all()) {
    const Launch& other = known.launch;
    const bool same_place = other.stack == launch.stack && other.pointers == launch.pointers;
    if (other.kernel == launch.kernel && same_place) return;
  }
  suspects.append(resolve_pointers(launch));
}

/// The legacy stream and the blocking streams wait for each other's earlier work.
bool waits_for_another_stream(std::uint32_t slot, const Launch& launch) {
  const channel::Channel& channel = shared();
  const channel::Stream& own = channel.streams[slot];
  if ((launch.flags & Launch::others_marked) == 0 || own.kind == channel::Stream::independent)
    return false;
  for (std::uint32_t other = 0; other < channel.stream_slots; ++other) {
    const channel::Stream& stream = channel.streams[other];
    if (stream.context != own.context || stream.kind == own.kind ||
        stream.kind == channel::Stream::independent)
      continue;
    const auto earlier = channel::front_of(channel, other).first;
    if (earlier && earlier->number < launch.number) return true;
  }
  return false;
}

/// A fault makes its own context unusable, so a context that still works did not cause it.
bool still_works(Index context) {
  CUcontext handle = context_at(context).handle;
  const ContextScope scope(handle);
  const CUresult result = driver.query_stream(CU_STREAM_LEGACY);
  return ok(result) || result == CUDA_ERROR_NOT_READY;
}

void add_stream(std::uint32_t slot) {
  const channel::Channel& channel = shared();
  const channel::Front front = channel::front_of(channel, slot);
  if (!front.first && channel::is_busy(channel, slot)) note_loss(channel::lost_suspects);
  if (!front.started || waits_for_another_stream(slot, *front.first)) return;
  // Outside a wrapper we are in the driver's log callback, which must not call the driver.
  const Index context = channel.streams[slot].context;
  if (context == 0 || (this_thread.inside && still_works(context))) return;

  auto launch = front.count == 1 ? front.first : channel::find_launch(channel, front.last);
  for (std::uint32_t left = front.count; launch && left > 0; --left) {
    if ((launch->flags & Launch::in_graph) != 0) {
      for_each_graph_kernel(*launch, channel.pages[context - 1].graph_step, add_suspect);
    } else {
      add_suspect(*launch);
    }
    launch = channel::find_launch(channel, launch->previous);
  }
}

/// The list ends soon after the first suspect, because hundreds more may be queued behind that.
void keep_last_launches() {
  constexpr std::uint64_t after_the_suspect = 3;
  channel::Channel& channel = shared();
  std::uint64_t number = channel.launch_numbers;
  for (const channel::ResolvedLaunch& suspect : channel.suspects.all())
    number = std::min(number, suspect.launch.number + after_the_suspect);
  auto& kept = channel.before_fault;
  for (; const auto launch = channel::find_launch(channel, number); --number) {
    if ((launch->flags & Launch::refused) != 0) continue;
    const std::uint32_t finished =
        channel::progress(channel, launch->stream - 1) >= channel::end_of(number) ? 1 : 0;
    channel::RecentLaunch* later = kept.find(kept.size());
    if (later != nullptr && later->finished == finished && later->launch.kernel == launch->kernel &&
        later->launch.geometry == launch->geometry) {
      ++later->repeats;
    } else if (kept.append({*launch, 1, finished}) == 0) {
      return;
    }
  }
}

}  // namespace

void name_suspects() {
  const Lock lock(mutex);
  if (named) return;
  named = true;
  for (std::uint32_t slot = 0; slot < shared().stream_slots; ++slot) add_stream(slot);
  keep_last_launches();
}

}  // namespace gpudoctor::recorder
