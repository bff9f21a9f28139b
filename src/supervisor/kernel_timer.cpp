#include "supervisor/kernel_timer.hpp"

#include <utility>

#include "channel/progress.hpp"

namespace gpudoctor::supervisor {
namespace {

constexpr double slow_ms = 50;
constexpr std::size_t most_kernels = 256;

}  // namespace

void KernelTimer::poll(const channel::Channel& channel, Clock::time_point now) {
  streams_.resize(std::max<std::size_t>(
      streams_.size(), std::min(channel.stream_slots.load(), channel::max_streams)));
  std::vector<std::uint32_t> timed;
  std::size_t at_work = 0;
  for (std::uint32_t slot = 0; slot < streams_.size(); ++slot) {
    TimedStream& entry = streams_[slot];
    const std::uint64_t progress = channel::progress(channel, slot);
    const bool moved = std::exchange(entry.progress, progress) != progress;
    if (moved || !channel::is_busy(channel, slot)) {
      finish(entry);
      at_work += moved ? 1 : 0;
      continue;
    }
    if (entry.reading.launch.number != 0) {
      timed.push_back(slot);
      ++at_work;
      continue;
    }
    const channel::Front front = channel::front_of(channel, slot);
    at_work += front.started ? 1 : 0;
    // Until its marker is queued, the launch may long have ended.
    if (!front.started || channel.streams[slot].marked < channel::end_of(front.last)) continue;
    entry.reading = {.launch = *front.first, .shared = front.count > 1};
    entry.seen = now;
  }
  for (const std::uint32_t slot : timed) {
    TimedStream& entry = streams_[slot];
    const double ms =
        std::chrono::duration<double, std::milli>(now - std::exchange(entry.seen, now)).count();
    entry.reading.ms += ms;
    if (at_work == 1) entry.reading.alone_ms += ms;
  }
}

void KernelTimer::finish(TimedStream& entry) {
  if (entry.reading.launch.number == 0) return;
  Reading reading = std::exchange(entry.reading, {});
  const channel::Index kernel = reading.launch.kernel;
  if (reading.ms < slow_ms || (longest_.size() == most_kernels && !longest_.contains(kernel)))
    return;
  reading.finished = true;
  if (Reading& longest = longest_[kernel]; reading.ms > longest.ms) longest = reading;
}

std::vector<KernelTimer::Reading> KernelTimer::readings() const {
  std::vector<Reading> all;
  for (const TimedStream& entry : streams_) {
    if (entry.reading.ms >= slow_ms) all.push_back(entry.reading);
  }
  for (const auto& [kernel, reading] : longest_) all.push_back(reading);
  return all;
}

double KernelTimer::longest_unfinished_ms() const {
  double longest = 0;
  for (const TimedStream& entry : streams_) longest = std::max(longest, entry.reading.ms);
  return longest;
}

}  // namespace gpudoctor::supervisor
