#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace gpudoctor::diagnosis {

inline constexpr std::size_t fewest_trend_samples = 3;

/// Evenly spaced samples for a report, with the first and the last. It needs at least two.
inline std::vector<std::uint64_t> trend_samples(std::span<const std::uint64_t> all) {
  constexpr std::size_t most_samples = 16;
  std::vector<std::uint64_t> kept(std::min(all.size(), most_samples));
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = all[i * (all.size() - 1) / (kept.size() - 1)];
  return kept;
}

}  // namespace gpudoctor::diagnosis
