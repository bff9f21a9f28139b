#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace gpudoctor::recorder {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

inline std::uint64_t key_of(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

/// It is never 0.
inline std::uint64_t hash_of_text(const char* text) {
  std::uint64_t hash = 0;
  for (; *text != 0; ++text) hash = mix(hash, *text);
  return hash | 1;
}

/// A map from keys other than 0, with a cap. It never allocates, and all zeros is empty.
template <typename Value, std::size_t Slots>
class HashMap {
  static_assert(std::has_single_bit(Slots));

 public:
  Value* find(std::uint64_t key) {
    const std::size_t slot = slot_for(key);
    return keys_[slot] == 0 ? nullptr : &values_[slot];
  }

  /// Adds or replaces. Null when the map is full.
  Value* put(std::uint64_t key, const Value& value) {
    const std::size_t slot = slot_for(key);
    if (keys_[slot] == 0) {
      if (key == 0 || size_ >= Slots / 4 * 3) return nullptr;
      keys_[slot] = key;
      ++size_;
    }
    return &(values_[slot] = value);
  }

  void erase(std::uint64_t key) {
    std::size_t hole = slot_for(key);
    if (keys_[hole] == 0) return;
    // Later entries move up, so that no search ends early at the hole.
    for (std::size_t slot = next(hole); keys_[slot] != 0; slot = next(slot)) {
      if ((slot - home(keys_[slot])) % Slots < (slot - hole) % Slots) continue;
      keys_[hole] = keys_[slot];
      values_[hole] = values_[slot];
      hole = slot;
    }
    keys_[hole] = 0;
    --size_;
  }

  template <typename Visitor>
  void for_each(Visitor visit) {
    for (std::size_t slot = 0, seen = 0; seen < size_; ++slot) {
      if (keys_[slot] == 0) continue;
      visit(values_[slot]);
      ++seen;
    }
  }

  template <typename Test>
  void erase_if(Test test) {
    for (std::size_t slot = 0; slot < Slots && size_ > 0; ++slot) {
      while (keys_[slot] != 0 && test(values_[slot])) erase(keys_[slot]);
    }
  }

  void clear() {
    keys_.fill(0);
    size_ = 0;
  }

 private:
  static std::size_t home(std::uint64_t key) { return mix(0, key) % Slots; }
  static std::size_t next(std::size_t slot) { return (slot + 1) % Slots; }

  [[nodiscard]] std::size_t slot_for(std::uint64_t key) const {
    std::size_t slot = home(key);
    while (keys_[slot] != 0 && keys_[slot] != key) slot = next(slot);
    return slot;
  }

  std::array<std::uint64_t, Slots> keys_{};
  std::array<Value, Slots> values_{};
  std::size_t size_ = 0;
};

}  // namespace gpudoctor::recorder
