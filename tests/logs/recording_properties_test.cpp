#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "diagnosis/diagnose.hpp"
#include "members.hpp"
#include "model/recording.hpp"
#include "model/usage_error.hpp"
#include "seed.hpp"

namespace gpudoctor {
namespace {

#define GPUDOCTOR_EVENT_KIND(name, Data) EventKind::name,
constexpr std::array event_kinds{GPUDOCTOR_EVENT_KINDS(GPUDOCTOR_EVENT_KIND)};
#undef GPUDOCTOR_EVENT_KIND

/// Gives every member a value, however deep. Equal seeds give equal values.
class Filler {
 public:
  Filler(std::uint64_t seed, std::size_t longest) : chance_(seed), longest_(longest) {}

  template <class Value>
  void fill(Value& value) {
    if constexpr (std::is_base_of_v<std::string, Value>) {
      value = one_of(std::array{"", "plain", "context", "two\nlines", "\"\\\t", "grün", "// /*"});
    } else if constexpr (std::is_same_v<Value, Event>) {
      value = make_event(one_of(event_kinds), {});
      std::visit([&](auto& data) { fill(data); }, value.data);
      fill(value.quote), fill(value.seen), fill(value.device), fill(value.confidence),
          fill(value.count), fill(value.time);
    } else if constexpr (std::is_same_v<Value, NoData>) {
      return;
    } else if constexpr (std::is_enum_v<Value> || std::is_same_v<Value, bool>) {
      value = static_cast<Value>(chance_() % 2);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      value =
          static_cast<Value>(one_of(std::array<std::uint64_t, 6>{0, 1, 2, 700, ~0ULL, chance_()}));
    } else if constexpr (std::is_same_v<Value, Dim3>) {
      for (auto& extent : value) fill(extent);
    } else if constexpr (requires { value.has_value(); }) {
      if (chance_() % 2 == 0) fill(value.emplace());
    } else if constexpr (requires { value.resize(0); }) {
      value.resize(chance_() % (longest_ + 1));
      for (auto& item : value) fill(item);
    } else if constexpr (requires { typename Value::mapped_type; }) {
      if (chance_() % 2 == 0) fill(value["key"]);
    } else {
      std::apply([&](auto&... member) { (fill(member), ...); }, testing::members(value));
    }
  }

 private:
  template <class Item, std::size_t count>
  Item one_of(const std::array<Item, count>& items) {
    return items[chance_() % count];
  }

  std::mt19937_64 chance_;
  std::size_t longest_;
};

template <class Value>
bool same(Value& a, Value& b) {
  if constexpr (requires { a.has_value(); }) {
    return a && b ? same(*a, *b) : !a && !b;
  } else if constexpr (requires { a.emplace_back(); }) {
    return std::ranges::equal(a, b, [](auto& x, auto& y) { return same(x, y); });
  } else if constexpr (std::is_same_v<Value, EventData>) {
    return a.index() == b.index() &&
           std::visit([&]<class Data>(Data& data) { return same(data, std::get<Data>(b)); }, a);
  } else if constexpr (std::equality_comparable<Value>) {
    return a == b;
  } else {
    auto of_a = testing::members(a);
    auto of_b = testing::members(b);
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      return (same(std::get<index>(of_a), std::get<index>(of_b)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(of_a)>>());
  }
}

Recording any_recording(std::uint64_t seed, std::size_t longest_list) {
  Recording recording;
  Filler(seed, longest_list).fill(recording);
  return recording;
}

RC_GTEST_PROP(AnyRecording, KeepsEveryMember, (std::uint64_t seed)) {
  Recording saved = any_recording(seed, 2);
  Recording read = parse_recording(recording_text(saved));
  RC_ASSERT(same(saved, read));
}

RC_GTEST_PROP(AnyRecording, GivesOnlyKnownCauses, (std::uint64_t seed)) {
  const auto known = diagnosis::cause_ids();
  for (const Finding& finding : diagnosis::diagnose(any_recording(seed, 3).runs)) {
    RC_ASSERT(std::ranges::count(known, finding.id) == 1);
  }
}

TEST(ARecording, OfANewerReleaseIsReadAsFarAsItCanBe) {
  const Recording read = parse_recording(R"({"format":"gpudoctor-recording","version":1}
{"run":{"new_member":[1]}}
{"process":{"signs":[{"kind":"new_kind"},{"kind":"xid","details":{"number":"79","new":"x"}}]}}
{"new_record":{}}
{"process":{"launches":3,"new_figure":4,"new_evidence":{"a":1}}}
{"end":true})");
  EXPECT_EQ(read.damage, "");
  EXPECT_EQ(read.unknown_kinds,
            (std::vector<std::string>{"new_member", "new_kind", "new_record", "new_evidence"}));
  EXPECT_EQ(read.runs.at(0).processes.at(1).launches, 3);
  EXPECT_EQ(diagnosis::diagnose(read.runs).at(0).id, "gpu-off-bus");
}

TEST(ARecording, CutAtAnyByteKeepsItsWholeLinesAndSaysSo) {
  const Evidence run{.processes = {{.failures = {{.call = "cuInit", .code = 100}}}, {}}};
  const std::string text = recording_text(
      {.command = "grün", .runs = {run}, .scenarios = {{.variants = {{.runs = {run}}}}}});
  const std::size_t header = text.find('\n');
  for (std::size_t cut = 0; cut < header; ++cut) {
    EXPECT_THROW(parse_recording(text.substr(0, cut)), UsageError) << cut;
  }
  for (std::size_t cut = header; cut + 1 < text.size(); ++cut) {
    Recording read = parse_recording(text.substr(0, cut));
    EXPECT_NE(read.damage.find("cut short"), std::string::npos) << cut;
    read.damage.clear();
    ASSERT_EQ(recording_text(read), text.substr(0, text.rfind('\n', cut) + 1) + "{\"end\":true}\n");
  }
}

}  // namespace
}  // namespace gpudoctor
