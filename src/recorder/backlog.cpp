#include "recorder/backlog.hpp"

#include <utility>

#include "channel/progress.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/poll_thread.hpp"
#include "recorder/streams.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Launch;

/// A stream that makes no progress for this long counts as held.
constexpr std::uint64_t stall_ns = 50 * ns_per_ms;
/// A stall can be an accident, so we test its site again after this long. That costs at most 1%.
constexpr std::uint64_t retest_ns = 100 * stall_ns;
/// A launch that takes this long was blocked on a full queue.
constexpr std::uint64_t blocked_ns = 10 * ns_per_ms;

constexpr std::uint64_t never_stalled = 0;
/// It stalled, and then ended while the host was blocked, so it does not wait for the host.
constexpr std::uint64_t only_slow = 1;

constinit Mutex mutex;
/// For each site that was tested, the time at which its launch stalled, or one of the two above.
constinit HashMap<std::uint64_t, 1 << 15> stalls;
constinit std::atomic<bool> was_held = false;

struct Candidate {
  std::uint64_t number = 0;  ///< 0 if there is none
  std::uint64_t site = 0;
  bool stalled_recently = false;
};

/// A launch that waits behind other work counts as another site, because that work may hold it.
std::uint64_t site_of(Index kernel, Index stack, Index graph, std::uint16_t flags) {
  return mix(mix(0, std::uint64_t{kernel} << 32 | channel::native_part(stack)),
             std::uint64_t{graph} << 16 | (flags & Launch::delayed)) |
         1;
}

void remember(std::uint64_t site, std::uint64_t stalled_at_ns) {
  const Lock lock(mutex);
  if (stalls.put(site, stalled_at_ns) != nullptr) return;
  stalls.clear();
  stalls.put(site, stalled_at_ns);
}

/// Finds the oldest unfinished launch up to `newest` whose site is not trusted.
Candidate oldest_untrusted(const Stream& stream, std::uint64_t newest) {
  const std::uint64_t done =
      std::max(channel::progress(shared(), stream.slot), channel::end_of(stream.backlog.reviewed));
  Candidate oldest;
  if (channel::end_of(newest) <= done) return oldest;
  const Lock lock(mutex);
  for (std::uint64_t number = newest; channel::end_of(number) > done;) {
    const auto& slot = shared().launches[number % channel::launch_ring_size];
    const std::uint64_t site = site_of(slot.peek<Index>(offsetof(Launch, kernel)),
                                       slot.peek<Index>(offsetof(Launch, stack)),
                                       slot.peek<Index>(offsetof(Launch, graph)),
                                       slot.peek<std::uint16_t>(offsetof(Launch, flags)));
    const auto previous = slot.peek<std::uint64_t>(offsetof(Launch, previous));
    // Launches on other streams may have overwritten this part of the ring.
    if (slot.peek<std::uint64_t>(offsetof(Launch, number)) != number || previous >= number) break;
    if (const std::uint64_t* stalled = stalls.find(site);
        stalled == nullptr || *stalled > only_slow)
      oldest = {number, site, stalled != nullptr && now_ns() - *stalled < retest_ns};
    number = previous;
  }
  return oldest;
}

/// Returns false if the stream stalls before it reaches the marker.
bool wait_for_marker(const Stream& stream, std::uint64_t marker) {
  std::uint64_t done = 0;
  std::uint64_t moved_ns = now_ns();
  while (true) {
    // The clock is read first, so that a pause of this thread does not look like a stall.
    const std::uint64_t now = now_ns();
    const std::uint64_t progress = channel::progress(shared(), stream.slot);
    if (progress >= marker) return true;
    if (std::exchange(done, progress) != progress) moved_ns = now;
    if (now - moved_ns > stall_ns) return false;
    pause_briefly();
  }
}

void hold(Stream& stream, std::uint64_t number, std::uint64_t site) {
  stream.backlog.held_by = number;
  stream.backlog.holder_site = site;
  stream.backlog.unmarked = 1;
  was_held = true;
}

/// The launch at the head of the stream has stalled. It may be older than the one under review.
void hold_by_head(Stream& stream, const Candidate& reviewed) {
  const channel::Front front = channel::front_of(shared(), stream.slot);
  if (!front.first || front.first->number > reviewed.number) {
    hold(stream, reviewed.number, reviewed.site);
    return;
  }
  const Launch& head = *front.first;
  hold(stream, head.number, site_of(head.kernel, head.stack, head.graph, head.flags));
  // Many launches that share one marker can look like a stall without being one.
  if (front.count == 1) remember(stream.backlog.holder_site, now_ns());
}

/// A trusted site can still hold the stream, as when a benchmark warms up with its gate open.
bool hold_if_head_stalls(Stream& stream, std::uint64_t progress) {
  const auto head = channel::front_of(shared(), stream.slot).first;
  if (!head) return false;
  const Candidate launch{head->number,
                         site_of(head->kernel, head->stack, head->graph, head->flags)};
  {
    const Lock lock(mutex);
    const std::uint64_t* stalled = stalls.find(launch.site);
    if (stalled != nullptr && *stalled == only_slow) return false;
  }
  if (wait_for_marker(stream, progress + 1)) return false;
  hold_by_head(stream, launch);
  return true;
}

}  // namespace

[[gnu::noinline]] bool review_backlog(Stream& stream) {
  Backlog& backlog = stream.backlog;
  if (is_held(stream)) return true;
  if (backlog.entries < Backlog::entries_per_review) return false;
  backlog.entries = 0;
  auto& last = backlog.last_launches;
  const std::uint64_t newest = last[0];
  last = {last[1], last[2], last[3], stream.shared_part().launched};
  while (true) {
    const Candidate launch = oldest_untrusted(stream, newest);
    if (launch.number == 0) break;
    if (launch.stalled_recently) {
      hold(stream, launch.number, launch.site);
      return true;
    }
    if (!wait_for_marker(stream, channel::end_of(launch.number))) {
      hold_by_head(stream, launch);
      return true;
    }
    remember(launch.site, never_stalled);
  }
  backlog.reviewed = newest;
  const std::uint64_t progress = channel::progress(shared(), stream.slot);
  const bool moved = std::exchange(backlog.progress, progress) != progress;
  backlog.still_reviews = moved ? 0 : backlog.still_reviews + 1;
  return backlog.still_reviews == last.size() && hold_if_head_stalls(stream, progress);
}

bool is_held(Stream& stream) {
  std::uint64_t& held_by = stream.backlog.held_by;
  if (held_by != 0 && channel::progress(shared(), stream.slot) >= channel::end_of(held_by))
    held_by = 0;
  return held_by != 0;
}

[[gnu::cold, gnu::noinline]] void note_held_launch(Stream& stream, std::uint64_t began_ns) {
  ++stream.backlog.unmarked;
  // A kernel that ends while the host is blocked is only slow. It does not wait for the host.
  if (now_ns() - began_ns >= blocked_ns && !is_held(stream))
    remember(stream.backlog.holder_site, only_slow);
}

bool any_stream_was_held() { return was_held.load(std::memory_order_relaxed); }

}  // namespace gpudoctor::recorder
