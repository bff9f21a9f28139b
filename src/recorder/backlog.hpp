#pragma once

#include <array>
#include <cstdint>

#include "channel/layout.hpp"

// Keeps the markers from filling the queue of a stream that the program holds.
//
// A stream's queue has about 1,024 entries, and a marker takes as much room as a launch. When the
// queue is full, the driver blocks the host. That is harmless while the GPU works through the
// queue. But a benchmark may launch a kernel that waits for the host, queue hundreds of launches
// behind it, and only then release it. If the markers filled that queue, it would never go on.
//
// So the recorder reviews each launch that is unfinished with 64 markers behind it. The first time
// that this happens to a call site, the host waits for the launch while the stream makes progress.
// If the launch ends, its site is trusted. Behind a trusted site the host waits only if nothing
// has ended for 64 markers, and only until something does. If the stream stands still, it counts as
// held, and gets only one marker for every 32 launches until it moves again.

namespace gpudoctor::recorder {

struct Stream;

/// Belongs to a stream, and is guarded by the stream's lock.
struct Backlog {
  static constexpr std::uint32_t entries_per_review = 16;
  static constexpr std::uint32_t launches_per_marker_when_held = 32;

  std::uint32_t entries;   ///< that the recorder has queued since the last review
  std::uint32_t unmarked;  ///< launches since the last marker, counted while the stream is held
  std::uint64_t held_by;   ///< the launch that holds the stream, or 0
  std::uint64_t holder_site;
  std::uint64_t reviewed;                      ///< launches up to this one need no review
  std::array<std::uint64_t, 4> last_launches;  ///< at the last reviews, oldest first
  std::uint64_t progress;                      ///< at the last review
  std::uint32_t still_reviews;                 ///< in a row at which it had not changed

  [[nodiscard]] bool needs_review() const { return entries >= entries_per_review || held_by != 0; }
};

/// Call this before a launch if the backlog needs a review. Returns whether the stream is held.
bool review_backlog(Stream& stream);

/// Whether the launch that held the stream is still unfinished.
bool is_held(Stream& stream);

/// Call this after a launch on a held stream, with the time at which the launch began.
void note_held_launch(Stream& stream, std::uint64_t began_ns);

/// Whether any stream of this process was ever held.
bool any_stream_was_held();

}  // namespace gpudoctor::recorder
