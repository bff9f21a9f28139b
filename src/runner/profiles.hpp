#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/device.hpp"

// The cards that `--as` can stand in for.

namespace gpudoctor::runner {

struct Profile {
  std::string name;
  Device device;
};

const std::vector<Profile>& built_in_profiles();

/// Estimates what a context costs on the profile's card, from what it costs on the real one.
std::uint64_t context_bytes_on(const Device& profile, const Device& real, std::uint64_t real_bytes);

/// A built-in one, or the first device of a saved `probe --json`; none for no name. Throws
/// UsageError.
std::optional<Device> find_profile(const std::string& name_or_file);

}  // namespace gpudoctor::runner
