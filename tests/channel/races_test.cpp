#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <thread>
#include <vector>

#include "channel/slot.hpp"
#include "channel/table.hpp"

namespace gpudoctor::channel {
namespace {

/// Every word that is in use equals the number, so a torn copy shows.
struct Item {
  std::uint64_t number = 0;
  std::array<std::uint64_t, 15> words{};

  static Item numbered(std::uint64_t number) {
    Item item{number};
    std::fill_n(item.words.begin(), item.used_words(), number);
    return item;
  }
  [[nodiscard]] std::size_t used_words() const { return 1 + number % words.size(); }
  [[nodiscard]] std::size_t used_bytes() const { return (1 + used_words()) * sizeof number; }
  [[nodiscard]] bool is_whole() const { return number != 0 && words == numbered(number).words; }
};

TEST(Slot, GivesOnlyWholeItemsAndNeverGoesBackWhileThreadsRace) {
  constexpr int writers = 3;
  constexpr int wanted_changes = 20'000;
  Slot<Item> slot{};
  std::atomic<std::uint64_t> numbers{0};
  std::vector<std::jthread> threads;
  threads.reserve(writers);
  for (int i = 0; i < writers; ++i) {
    threads.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) slot.put(Item::numbered(++numbers));
    });
  }
  // On one core the writers run only between the reader's turns, so changes come slowly.
  std::uint64_t last = 0;
  for (int changes = 0; last == 0 || (changes < wanted_changes && numbers < 50'000'000);) {
    const auto item = slot.get();
    if (!item) continue;
    ASSERT_TRUE(item->is_whole()) << item->number;
    ASSERT_GE(item->number, last);
    changes += item->number > last ? 1 : 0;
    last = item->number;
  }
}

TEST(Slot, KeepsTheLaterOfTwoItems) {
  Slot<Item> slot{};
  EXPECT_FALSE(slot.get());
  slot.put(Item::numbered(29));
  slot.put(Item::numbered(7));
  EXPECT_EQ(slot.get()->number, 29);
  slot.put(Item::numbered(30));
  EXPECT_TRUE(slot.get()->is_whole());
}

TEST(Table, ShowsAReaderOnlyFinishedItemsWhileAWriterAppends) {
  using Items = Table<Item, 200'000>;
  const auto table = std::make_unique<Items>();
  std::jthread writer([&] {
    for (std::uint64_t number = 1; number <= Items::capacity + 1; ++number)
      table->append(Item::numbered(number));
  });
  for (Index newest = 0; newest < Items::capacity;) {
    newest = table->size();
    if (newest == 0) continue;
    ASSERT_EQ(table->find(newest)->number, newest);
    ASSERT_TRUE(table->find(newest)->is_whole());
  }
  writer.join();
  EXPECT_EQ(table->dropped, 1);
}

TEST(Table, StaysInBoundsWhenItsCountIsOverwritten) {
  Table<Item, 4> table{};
  table.count = 1000;
  EXPECT_EQ(table.all().size(), 4);
  EXPECT_EQ(table.find(0), nullptr);
  EXPECT_EQ(table.find(5), nullptr);
}

}  // namespace
}  // namespace gpudoctor::channel
