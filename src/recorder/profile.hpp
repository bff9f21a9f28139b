#pragma once

#include "recorder/call.hpp"

// The launch limits of another card.

namespace gpudoctor::recorder {

inline bool has_profile() { return session.settings.threads != 0; }

/// Returns that card's answer to the launch. On a refusal, it lowers `resources` to that card's.
CUresult ask_profile(const channel::Launch& launch, channel::Resources& resources);

}  // namespace gpudoctor::recorder
