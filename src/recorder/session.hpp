#pragma once

#include <atomic>

#include "channel/layout.hpp"
#include "channel/settings.hpp"

// This process's link to the supervisor.

namespace gpudoctor::recorder {

using channel::Index;

struct Session {
  std::atomic<channel::Channel*> channel{};
  unsigned generation = 0;  ///< grows in each forked child, whose channel starts empty
  bool forked_after_init = false;
  channel::Settings settings;
};

extern constinit Session session;

/// Only after attach() has succeeded.
inline channel::Channel& shared() { return *session.channel.load(std::memory_order_relaxed); }

/// Creates the channel and sends it to the supervisor, once. If it returns false, nothing is
/// recorded.
bool attach();

inline void note_loss(channel::Loss loss) { shared().losses.fetch_or(loss); }

/// Stores text in the channel. Returns 0 if there is no room.
channel::Name store_name(const char* text);

/// Returns an empty text for no name.
inline const char* text_of(channel::Name name) {
  const char* text = shared().names.find(name);
  return text != nullptr ? text : "";
}

}  // namespace gpudoctor::recorder
