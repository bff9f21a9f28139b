#pragma once

#include <cstddef>
#include <cstdint>

namespace gpudoctor::recorder {

/// Keeps an even choice of any number of samples in a table of fixed size.
struct Thinning {
  std::uint64_t offered = 0;
  std::uint32_t halvings = 0;

  template <typename Table, typename Sample>
  void offer(Table& table, const Sample& sample) {
    if (offered++ % (std::uint64_t{1} << halvings) != 0) return;
    if (table.size() == table.capacity) {
      for (std::size_t i = 0; i < table.capacity / 2; ++i) table.items[i] = table.items[2 * i];
      table.count = table.capacity / 2;
      ++halvings;
    }
    table.append(sample);
  }
};

}  // namespace gpudoctor::recorder
