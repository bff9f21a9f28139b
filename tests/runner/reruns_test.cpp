#include "runner/reruns.hpp"

#include <gmock/gmock.h>

#include "diagnosis/padding_results.hpp"

namespace gpudoctor::runner {
namespace {

using Range = std::pair<std::uint64_t, std::uint64_t>;

/// A guarded run of a single kernel whose buffers have 1,000 floats each. 0 is no error.
Evidence kernel_run(const ExtraElements& buffers, int error, GuardCoverage guard = {}) {
  Process process{.kernels = {{.last = {.grid = {4, 1, 1}, .block = {256, 1, 1}}}}, .guard = guard};
  if (error != 0) process.failures = {{.code = error}};
  Evidence run{.processes = {process}, .exit = ProgramExit{.code = error == 0 ? 0 : 1}};
  for (const auto& [name, unused] : buffers) run.observations.buffers.push_back({name, 0, 4, 1000});
  return run;
}

/// The loop, the search and the rule together, over a kernel that lacks so many floats in each
/// buffer.
class FakeKernel {
 public:
  explicit FakeKernel(const ExtraElements& missing, bool reads_four_at_once = false)
      : runs_{kernel_run(missing, 700)} {
    rerun_as_proposed(runs_, [&](const Rerun& rerun) {
      int error = 0;
      for (const auto& [name, extra] : rerun.extra_elements) {
        if (extra < missing.at(name) && error == 0) error = 700;
        if (reads_four_at_once && extra % 4 != 0) error = 716;
      }
      return kernel_run(missing, error);
    });
  }

  [[nodiscard]] diagnosis::PaddingResults verdict() const { return {runs_.front(), runs_}; }
  [[nodiscard]] Range missing(const std::string& name) const {
    const auto found = verdict().missing_from(name);
    return found ? Range{found->least, found->most} : Range{};
  }
  [[nodiscard]] std::size_t reruns() const { return runs_.size() - 1; }

 private:
  std::vector<Evidence> runs_;
};

TEST(OverrunSearch, FindsAnyCountExactly) {
  for (std::uint64_t count = 1; count < 5000; count += 1 + count / 7) {
    const FakeKernel kernel({{"in", count}, {"out", 0}});
    EXPECT_EQ(kernel.missing("in"), Range(count, count));
    EXPECT_EQ(kernel.missing("out"), Range());
  }
}

TEST(OverrunSearch, TellsSeveralShortBuffersApart) {
  const FakeKernel kernel({{"a", 24}, {"b", 0}, {"c", 3}});
  EXPECT_EQ(kernel.missing("a"), Range(24, 24));
  EXPECT_EQ(kernel.missing("b"), Range());
  EXPECT_EQ(kernel.missing("c"), Range(3, 3));
}

TEST(OverrunSearch, OneTooFarTakesTwoReruns) {
  const FakeKernel kernel(ExtraElements{{"out", 1}});
  EXPECT_EQ(kernel.missing("out"), Range(1, 1));
  EXPECT_EQ(kernel.reruns(), 2);
}

TEST(OverrunSearch, GivesARangeWhereOnlyAlignedLengthsCanBeTried) {
  const auto [least, most] = FakeKernel(ExtraElements{{"in", 100}}, true).missing("in");
  EXPECT_EQ(most, 100);
  EXPECT_EQ(least, 97);
}

TEST(OverrunSearch, AWildAddressIsNoOverrun) {
  const FakeKernel kernel(ExtraElements{{"table", std::uint64_t{1} << 32}});
  EXPECT_TRUE(kernel.verdict().did_not_help());
  EXPECT_EQ(kernel.reruns(), 1);
}

TEST(Reruns, AHealthyRunGetsNone) {
  std::vector runs{kernel_run({{"out", 0}}, 0)};
  rerun_as_proposed(runs, [](const Rerun&) {
    ADD_FAILURE();
    return Evidence{};
  });
}

TEST(Reruns, AMisalignedAccessIsTriedOnceWithTheUsualAlignment) {
  std::vector runs{kernel_run({{"out", 0}}, 716, {.alignment = 16})};
  int reruns = 0;
  rerun_as_proposed(runs, [&](const Rerun& rerun) {
    ++reruns;
    return kernel_run({{"out", 0}}, 716, {.alignment = rerun.guard_alignment.value()});
  });
  EXPECT_EQ(reruns, 1);
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0].processes[0].guard->alignment, 256);
}

TEST(Reruns, EachBufferOfAProgramGetsRoomUntilTheFaultGoes) {
  Evidence faulted = kernel_run({}, 700);
  faulted.processes[0].suspects = {{.buffers = {{.allocation = 2, .guarded = true},
                                                {.allocation = 5, .guarded = true},
                                                {.allocation = 9, .guarded = true}}}};
  std::vector runs{faulted};
  std::vector<std::uint64_t> padded;
  rerun_as_proposed(runs, [&](const Rerun& rerun) {
    padded.push_back(rerun.padded_allocation.value());
    return kernel_run({}, padded.back() == 5 ? 0 : 700);
  });
  EXPECT_THAT(padded, ::testing::ElementsAre(2, 5));
}

}  // namespace
}  // namespace gpudoctor::runner
