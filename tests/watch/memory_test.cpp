#include <gmock/gmock.h>

#include "watched.hpp"

// What the recorder knows of a program's memory.

namespace gpudoctor::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST(EndPointer, IsNoUseAfterFree) {
  EXPECT_THAT(watch_linked("end-pointer").report.findings, IsEmpty());
  EXPECT_THAT(watch_linked("end-pointer-and-fault").report.alarms(),
              ElementsAre("illegal-address"));
}

TEST(EndPointer, HidesNoLaterUseOfTheFreedBuffer) {
  const auto finding = watch_linked("end-pointer-then-stale").report.first();
  EXPECT_EQ(finding.id, "use-after-free");
  EXPECT_EQ(finding.kernel, "read_all(float const*, int)");
  EXPECT_EQ(finding.confidence, "possible");
}

TEST(EndPointer, IsMentionedWhereItCouldExplainAFreedArgument) {
  const auto finding = watch_linked("freed-behind-a-live-buffer").report.first();
  EXPECT_EQ(finding.id, "use-after-free");
  EXPECT_EQ(finding.confidence, "likely");
  EXPECT_THAT(finding.text, HasSubstr("end pointer"));
}

TEST(Arrays, CanLeak) {
  EXPECT_EQ(watch_linked("leak-arrays").report.first().id, "memory-leak");
  EXPECT_EQ(watch_linked("leak-mipmaps").report.first().id, "memory-leak");
}

TEST(Arrays, CountAgainstASimulatedBudgetUntilTheyAreDestroyed) {
  const Environment display{{"CUDA_DOUBLE_WATCHDOG", "1"}};
  const Words budget{"--free-memory", "4GiB"};
  EXPECT_EQ(watch_linked("five-gib-array", budget, display).report.first().id, "out-of-memory");
  EXPECT_EQ(watch_linked("arrays-destroyed", budget, display).status, 0);
}

TEST(GraphMemory, IsTheProgramsOwn) {
  const auto finding = watch_linked("graph-memory").report.first();
  EXPECT_EQ(finding.id, "out-of-memory");
  EXPECT_THAT(finding.text, HasSubstr("70 GiB"));
  EXPECT_THAT(finding.text, HasSubstr("graphs.cpp"));
}

TEST(GraphMemory, CountsAgainstASimulatedBudget) {
  const Environment display{{"CUDA_DOUBLE_WATCHDOG", "1"}, {"CUDA_DOUBLE_TOTAL_MIB", "200000"}};
  EXPECT_EQ(watch_linked("graph-memory", {}, display).status, 0);
  EXPECT_EQ(watch_linked("graph-memory", {"--free-memory", "80GiB"}, display).report.first().id,
            "out-of-memory");
}

TEST(Guard, KeepsBuffersCapableOfRdma) {
  EXPECT_EQ(watch_linked("rdma-capable", {"--guard"}).status, 0);
}

TEST(Guard, AdvisesNoSettingThatIsAlreadyMade) {
  const std::string variable = "PYTORCH_NO_CUDA_MEMORY_CACHING";
  EXPECT_THAT(watch_linked("pytorch-pool", {"--guard"}, {{variable, "0"}}).err,
              HasSubstr(variable));
  EXPECT_THAT(watch_linked("pytorch-pool", {"--guard"}, {{variable, "1"}}).err,
              Not(HasSubstr(variable)));
  EXPECT_THAT(watch_linked("odd-bytes", {"--guard"}).err, HasSubstr("--guard-align"));
  EXPECT_THAT(watch_linked("odd-bytes", {"--guard", "--guard-align", "4"}).err,
              Not(HasSubstr("--guard-align")));
}

}  // namespace
}  // namespace gpudoctor::testing
