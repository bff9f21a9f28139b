#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace gpudoctor::channel {

/// Holds one item without a lock. Any thread may replace it while other threads or processes read.
/// An item starts with its `number`, which counts from 1. Only its first `used_bytes()` are stored.
template <typename Item>
class Slot {
 public:
  /// Does nothing if the slot holds a later item, or if another thread is writing it.
  void put(const Item& item) {
    std::uint64_t held = words_[0].load(std::memory_order_relaxed);
    if (held > item.number || !words_[0].compare_exchange_strong(held, being_written)) return;
    const auto* bytes = reinterpret_cast<const char*>(&item);
    const std::size_t used = item.used_bytes() / word_bytes;
#pragma GCC unroll 12
    for (std::size_t i = 1; i < used; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes + i * word_bytes, word_bytes);
      words_[i].store(word, std::memory_order_release);
    }
    words_[0].store(item.number, std::memory_order_release);
  }

  /// Returns nothing while the slot is empty or being written.
  [[nodiscard]] std::optional<Item> get() const {
    std::array<std::uint64_t, sizeof(Item) / word_bytes> copy{};
    for (std::size_t i = 0; i < copy.size(); ++i)
      copy[i] = words_[i].load(std::memory_order_acquire);
    if (copy[0] == 0 || copy[0] == being_written || copy[0] != words_[0]) return {};
    Item item;
    std::memcpy(&item, copy.data(), sizeof item);
    const std::size_t used = item.used_bytes();
    std::memset(reinterpret_cast<char*>(&item) + used, 0, sizeof item - used);
    return item;
  }

  /// Reads one member without copying the item. Two such reads may come from different items.
  template <typename Member>
  [[nodiscard]] Member peek(std::size_t offset) const {
    const std::uint64_t word = words_[offset / word_bytes].load(std::memory_order_relaxed);
    Member member;
    std::memcpy(&member, reinterpret_cast<const char*>(&word) + offset % word_bytes, sizeof member);
    return member;
  }

 private:
  static constexpr std::size_t word_bytes = sizeof(std::uint64_t);
  static constexpr std::uint64_t being_written = ~std::uint64_t{0};
  static_assert(offsetof(Item, number) == 0 && sizeof(Item) % word_bytes == 0);

  std::array<std::atomic<std::uint64_t>, sizeof(Item) / word_bytes> words_;
};

}  // namespace gpudoctor::channel
