#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "model/evidence.hpp"

// What the recorder lost or could not see, in words for the report.

namespace gpudoctor::channel {
struct Channel;
struct Settings;
}  // namespace gpudoctor::channel

namespace gpudoctor::supervisor {

/// Losses that could have changed a finding.
std::vector<std::string> gaps_in(const channel::Channel& channel);

/// What guard pages miss in the bytes that align a buffer.
std::string padding_caveat(std::uint64_t alignment);

std::vector<std::string> caveats_of(const channel::Channel& channel, const Process& process,
                                    const channel::Settings& settings);

/// What the recorder could not see of Python and PyTorch.
std::vector<std::string> python_caveats(const channel::Channel& channel, const Process& process,
                                        const std::set<std::string>& unreadable_files);

}  // namespace gpudoctor::supervisor
