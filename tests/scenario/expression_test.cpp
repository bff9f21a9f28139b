#include "expression/expression.hpp"

#include <gmock/gmock.h>

#include "model/usage_error.hpp"
#include "scenario/request.hpp"

namespace gpudoctor::expression {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

auto refuses_with(const char* words) { return ThrowsMessage<UsageError>(HasSubstr(words)); }

TEST(Expression, HasTheArithmeticOfSizes) {
  const Values values{{"n", 1000}};
  EXPECT_EQ(evaluate_count("ceil(n / 256)", values), 4);
  EXPECT_EQ(evaluate_count("floor(n / 256) + n % 7", values), 9);
  EXPECT_EQ(evaluate_count("n >= 1000 ? 2 * KiB : 1", values), 2048);
}

TEST(Expression, NamesWhatIsWrongWithASize) {
  const auto count = [](const char* text) { return [=] { evaluate_count(text, {{"rows", 10}}); }; };
  EXPECT_THAT(count("rows / 4"), refuses_with("use ceil() or floor()"));
  EXPECT_THAT(count("1 - rows"), refuses_with("negative"));
  EXPECT_THAT(count("2^53"), refuses_with("overflows"));
  EXPECT_THAT(count("1 / 0"), refuses_with("divides by zero"));
  EXPECT_THAT(count("row * 2"), refuses_with("did you mean 'rows'"));
  EXPECT_THAT(count("1,000"), refuses_with("without commas"));
}

TEST(Expression, AFormulaReadsArraysThatAreFormulasThemselves) {
  const Formula inner("10 * i", {});
  const Formula outer("x[i + 1] + x[x[0] + 2]", {},
                      {{"x", [&](double i) { return inner(static_cast<std::uint64_t>(i)); }}});
  EXPECT_EQ(outer(4), 70);
  EXPECT_THAT([] { Formula("i = 0 ? 1 : 2", {}); }, refuses_with("write =="));
}

TEST(Expression, SubstitutionLeavesDoubledBraces) {
  EXPECT_EQ(substitute("--size={2 * n} {{}}", {{"n", 5e8}}), "--size=1000000000 {}");
}

scenario::Sweep parse_sweep(const std::string& text) {
  return scenario::parse_sweeps({&text, 1}).front();
}

TEST(Sweep, TakesListsAndRanges) {
  EXPECT_THAT(parse_sweep("n=41,55").values, ElementsAre(41, 55));
  EXPECT_THAT(parse_sweep("n=1..3,10..30:10").values, ElementsAre(1, 2, 3, 10, 20, 30));
  EXPECT_THAT(parse_sweep("n=1k..5k:x2").values, ElementsAre(1024, 2048, 4096));
  EXPECT_THAT(parse_sweep("a=0.1..0.3:0.1").values, ElementsAre(0.1, 0.2, 0.3));
  EXPECT_EQ(parse_sweep("n=1..1000").values.size(), 1000);
}

TEST(Sweep, RefusesWhatCouldNotEnd) {
  const auto sweep = [](const char* text) { return [=] { parse_sweep(text); }; };
  EXPECT_THAT(sweep("n=1..1e15"), refuses_with("more than 1,000"));
  EXPECT_THAT(sweep("n=1..9:0"), refuses_with("upwards"));
  EXPECT_THAT(sweep("n=0..9:x2"), refuses_with("upwards"));
  EXPECT_THAT(sweep("n=10,000"), refuses_with("commas separate"));
}

}  // namespace
}  // namespace gpudoctor::expression
