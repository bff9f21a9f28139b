#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "scenario/scenario.hpp"

namespace gpudoctor::scenario {

/// What the user asked for.
struct Request {
  Values set;
  std::vector<Sweep> sweeps;
  std::vector<std::string> variants;  ///< empty is all
  std::optional<std::uint64_t> free_memory;
  std::optional<Device> profile;
  std::optional<double> deadline_ms;
  Repetition repetition;
  bool every_scenario = false;  ///< `run --all` and `demo`, which repeat nothing unless asked to

  [[nodiscard]] bool is_experiment() const {
    return !set.empty() || !sweeps.empty() || free_memory || profile;
  }
  [[nodiscard]] bool wants(const std::string& variant) const;
};

// Both throw UsageError.

/// Reads "key=value" settings.
Values parse_settings(std::span<const std::string> settings);

/// Reads settings such as "n=41,55,61", where an item may be a range: "1..9", "1..9:2" or
/// "1..64:x2".
std::vector<Sweep> parse_sweeps(std::span<const std::string> texts);

}  // namespace gpudoctor::scenario
