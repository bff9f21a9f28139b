#pragma once

#include <cstdint>

#include "channel/layout.hpp"
#include "recorder/mutex.hpp"

// Most kernels of a training step take every address from their arguments, and assert nothing about
// their data. A launch of one is a safe repeat if the same launch was seen to end quickly, and no
// buffer was freed since. It will hardly fault, and needs no marker of its own to be timed.

namespace gpudoctor::recorder {

/// Launches share a marker only if they end this fast. A slow launch needs its own to be timed, and
/// a group must end long before its stream would count as held.
inline constexpr std::uint64_t quick_ns = 2 * ns_per_ms;

/// One stream's part. It times one new launch at a time, so the cost of learning stays low.
class SafeRepeats {
 public:
  /// Whether the launch can share a marker with the safe repeats just before it. Any other launch
  /// keeps a marker on each side, and so stays the only suspect for its own fault. Call it for each
  /// launch of the stream in this slot. Identical launches have the same `hash`.
  bool joins_group(const channel::Launch& launch, std::uint64_t hash, std::uint32_t slot);
  void end_group() { group_size_ = 0; }

 private:
  bool is_safe(const channel::Launch& launch, std::uint64_t hash, std::uint32_t slot);
  void follow_timed_launch(const channel::Launch& next, std::uint32_t slot);

  std::uint32_t group_size_ = 0;
  std::uint32_t launches_left_ = 0;  ///< until the timed launch must have ended; 0 if there is none
  std::uint64_t key_ = 0, number_ = 0, launched_ns_ = 0;
};

}  // namespace gpudoctor::recorder
