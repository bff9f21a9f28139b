#pragma once

#include "recorder/streams.hpp"

namespace gpudoctor::recorder {

/// Whether the marker between the stream's last launch and this one is left out. Call it once
/// for each launch, with the stream locked.
bool shares_marker(Stream& stream, const channel::Launch& launch, bool must_share);

}  // namespace gpudoctor::recorder
