#include "diagnosis/remedies.hpp"

#include <gmock/gmock.h>

#include <set>

#include "diagnosis/causes.hpp"

namespace gpudoctor::diagnosis {
namespace {

std::vector<Remedy> parse(std::string_view text) {
  const EmbeddedFile file{"example", text};
  return parse_remedies({&file, 1});
}

TEST(Remedies, TheOneWithTheMostConditionsWins) {
  const auto remedies = parse(
      "[no-device]\nwhen = container\nfix = One.\n"
      "[no-device]\nwhen = container wsl2\nfix = Two,\n  on two lines.\n"
      "[no-driver]\nwhen = container wsl2 jetson\nfix = Three.\n");
  const auto fix_in = [&](const std::set<std::string_view>& situations) {
    return find_remedy(
        no_device, [&](std::string_view word) { return situations.contains(word); }, remedies);
  };
  EXPECT_EQ(fix_in({"container"}), "One.");
  EXPECT_EQ(fix_in({"container", "wsl2", "jetson"}), "Two, on two lines.");
  EXPECT_EQ(fix_in({"wsl2"}), std::nullopt);
}

TEST(Remedies, AMisspeltNameIsRefusedWithItsLine) {
  for (const char* text : {"\n[no-devise]\n", "[no-device]\nfixes = x\n"}) {
    EXPECT_THAT([&] { parse(text); },
                ::testing::ThrowsMessage<std::logic_error>(::testing::HasSubstr("example:2")));
  }
}

TEST(Remedies, EachBuiltInOneCanApply) {
  const std::set<std::string_view> situations{unwatched, "container", "jetson", "wsl2"};
  ASSERT_FALSE(built_in_remedies().empty());
  for (const Remedy& remedy : built_in_remedies()) {
    EXPECT_NE(remedy.fix, "");
    EXPECT_FALSE(remedy.conditions.empty()) << remedy.fix;
    for (const std::string& word : remedy.conditions)
      EXPECT_TRUE(situations.contains(word) || event_kind_named(word)) << word;
  }
}

}  // namespace
}  // namespace gpudoctor::diagnosis
