#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace gpudoctor::channel {

/// A position in a table, counted from 1. 0 means none.
using Index = std::uint32_t;
/// A position in Channel::names, from 1.
using Name = std::uint32_t;

/// An append-only table with a cap. One writer at a time appends; another process may read.
/// The watched program can overwrite it, so every access is checked against the cap.
template <typename Item, std::uint32_t Capacity>
struct Table {
  static constexpr std::uint32_t capacity = Capacity;

  std::atomic<std::uint32_t> count;
  std::uint32_t dropped;
  std::array<Item, Capacity> items;

  [[nodiscard]] std::uint32_t size() const {
    return std::min(count.load(std::memory_order_acquire), Capacity);
  }
  [[nodiscard]] std::span<const Item> all() const { return {items.data(), size()}; }
  [[nodiscard]] std::span<Item> all() { return {items.data(), size()}; }
  [[nodiscard]] const Item* find(Index index) const {
    return index - 1 < size() ? &items[index - 1] : nullptr;
  }
  [[nodiscard]] Item* find(Index index) { return index - 1 < size() ? &items[index - 1] : nullptr; }

  Index append(const Item& item) {
    const std::uint32_t position = size();
    if (position == Capacity) {
      dropped = 1;
      return 0;
    }
    items[position] = item;
    count.store(position + 1, std::memory_order_release);
    return position + 1;
  }
};

}  // namespace gpudoctor::channel
