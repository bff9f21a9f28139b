#pragma once

#include <cstdint>
#include <optional>

#include "channel/layout.hpp"

// Reads the progress markers. A marker is a number that the GPU writes to host memory. It writes 2n
// when launch n has ended, and 2n - 1 when a delayed launch n is about to start.

namespace gpudoctor::channel {

constexpr std::uint64_t end_of(std::uint64_t launch) { return 2 * launch; }
constexpr std::uint64_t start_of(std::uint64_t launch) { return 2 * launch - 1; }

/// The last marker that has arrived on the stream in this slot.
inline std::uint64_t progress(const Channel& channel, std::uint32_t slot) {
  const Stream& stream = channel.streams[slot];
  const Index context = stream.context.load(std::memory_order_acquire);
  if (context - 1 >= max_contexts) return end_of(stream.launched);
  const std::uint32_t low =
      channel.pages[context - 1].markers[slot].load(std::memory_order_acquire);
  // The GPU writes only the low 32 bits. The last queued marker is close enough to supply the rest.
  const std::uint64_t marked = stream.marked.load(std::memory_order_acquire);
  const std::uint32_t behind = static_cast<std::uint32_t>(marked) - low;
  return behind > marked ? 0 : marked - behind;
}

inline bool is_busy(const Channel& channel, std::uint32_t slot) {
  return progress(channel, slot) < end_of(channel.streams[slot].launched);
}

inline std::optional<Launch> find_launch(const Channel& channel, std::uint64_t number) {
  const auto launch = channel.launches[number % launch_ring_size].get();
  return launch && launch->number == number ? launch : std::nullopt;
}

/// The unfinished launches at the head of a stream that share one marker.
struct Front {
  std::optional<Launch> first;  ///< empty if the stream is idle, or the ring has lost the launch
  std::uint64_t last = 0;       ///< the number of the last launch
  std::uint32_t count = 0;
  std::uint32_t queued = 0;  ///< all unfinished launches of the stream, as far as the ring has them
  bool started = false;      ///< false while it is known to wait behind other work
};

inline Front front_of(const Channel& channel, std::uint32_t slot) {
  const Stream& stream = channel.streams[slot];
  const std::uint64_t done = progress(channel, slot);
  Front front;
  std::uint64_t number = stream.launched.load(std::memory_order_acquire);
  for (; end_of(number) > done && front.queued < launch_ring_size; ++front.queued) {
    const auto launch = find_launch(channel, number);
    if (!launch) {
      const auto running_launch = stream.running_launch.get();
      if (!running_launch || end_of(running_launch->number) <= done) return {};
      front = {running_launch, running_launch->number, 1, front.queued + 1};
      break;
    }
    if (!front.first || (front.first->flags & Launch::shares_marker) == 0) {
      front.last = number;
      front.count = 0;
    }
    front.first = launch;
    ++front.count;
    number = launch->previous;
  }
  front.started = front.first && ((front.first->flags & Launch::delayed) == 0 ||
                                  done >= start_of(front.first->number));
  return front;
}

}  // namespace gpudoctor::channel
