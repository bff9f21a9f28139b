#pragma once

#include <cstdint>

#include "channel/layout.hpp"

// Most kernels of a training step take every address from their arguments, and assert nothing about
// their data. A launch of one is a safe repeat if the same launch was seen to end quickly, and no
// buffer was freed since. It will hardly fault, and needs no marker of its own to be timed.

namespace gpudoctor::recorder {

/// One stream's part. It times one new launch at a time, so the cost of learning stays low.
class SafeRepeats {
 public:
  /// Call it for each launch of the stream in this slot. Identical launches have the same `hash`.
  bool check(const channel::Launch& launch, std::uint64_t hash, std::uint32_t slot);

 private:
  void follow_timed_launch(const channel::Launch& next, std::uint32_t slot);

  std::uint32_t launches_left_ = 0;  ///< until the timed launch must have ended; 0 if there is none
  std::uint64_t key_ = 0, number_ = 0, launched_ns_ = 0;
};

}  // namespace gpudoctor::recorder
