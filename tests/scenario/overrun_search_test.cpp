#include "scenario/overrun_search.hpp"

#include <gmock/gmock.h>

#include "diagnosis/padding_results.hpp"

namespace gpudoctor::scenario {
namespace {

using Range = std::pair<std::uint64_t, std::uint64_t>;

/// The search and the rule together, over a kernel that lacks so many floats in each buffer.
class MadeUpKernel {
 public:
  explicit MadeUpKernel(const Extras& missing, bool reads_four_at_once = false) : runs_(1) {
    single_kernel::LaunchTask task{.grid = {4, 1, 1}, .block = {256, 1, 1}};
    for (const auto& [name, lacking] : missing)
      task.arguments.push_back({.name = name, .type = "float32", .count = 1000});
    search_for_overruns(task, [&](const Extras& extras) {
      Rerun outcome = Rerun::clean;
      for (const auto& [name, extra] : extras) {
        if (extra < missing.at(name) && outcome == Rerun::clean) outcome = Rerun::overran;
        if (reads_four_at_once && extra % 4 != 0) outcome = Rerun::misaligned;
      }
      Process process;
      if (outcome != Rerun::clean)
        process.failures = {{.code = outcome == Rerun::overran ? 700 : 716}};
      runs_.push_back({.processes = {process},
                       .exit = ProgramExit{.code = outcome == Rerun::clean ? 0 : 1},
                       .extra_elements = extras});
      return outcome;
    });
  }

  [[nodiscard]] diagnosis::PaddingResults verdict() const {
    return diagnosis::PaddingResults(diagnosis::ProcessScope(runs_, runs_.front(), process_));
  }
  [[nodiscard]] Range missing(const std::string& name) const {
    const auto found = verdict().missing_from(name);
    return found ? Range{found->least, found->most} : Range{};
  }
  [[nodiscard]] std::size_t reruns() const { return runs_.size() - 1; }

 private:
  std::vector<Evidence> runs_;
  Process process_;
};

TEST(OverrunSearch, FindsAnyCountExactly) {
  for (std::uint64_t count = 1; count < 5000; count += 1 + count / 7) {
    const MadeUpKernel kernel({{"in", count}, {"out", 0}});
    EXPECT_EQ(kernel.missing("in"), Range(count, count));
    EXPECT_EQ(kernel.missing("out"), Range());
  }
}

TEST(OverrunSearch, TellsSeveralShortBuffersApart) {
  const MadeUpKernel kernel({{"a", 24}, {"b", 0}, {"c", 3}});
  EXPECT_EQ(kernel.missing("a"), Range(24, 24));
  EXPECT_EQ(kernel.missing("b"), Range());
  EXPECT_EQ(kernel.missing("c"), Range(3, 3));
}

TEST(OverrunSearch, OneTooFarTakesTwoReruns) {
  const MadeUpKernel kernel(Extras{{"out", 1}});
  EXPECT_EQ(kernel.missing("out"), Range(1, 1));
  EXPECT_EQ(kernel.reruns(), 2);
}

TEST(OverrunSearch, GivesARangeWhereOnlyAlignedLengthsCanBeTried) {
  const auto [least, most] = MadeUpKernel(Extras{{"in", 100}}, true).missing("in");
  EXPECT_EQ(most, 100);
  EXPECT_EQ(least, 97);
}

TEST(OverrunSearch, AWildAddressIsNoOverrun) {
  const MadeUpKernel kernel(Extras{{"table", std::uint64_t{1} << 32}});
  EXPECT_TRUE(kernel.verdict().did_not_help());
  EXPECT_EQ(kernel.reruns(), 1);
}

}  // namespace
}  // namespace gpudoctor::scenario
