#include <gmock/gmock.h>

#include "watched.hpp"

// Progress markers must not change what a program does with its streams.

namespace gpudoctor::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Not;
using ::testing::SizeIs;

void expect_healthy(const Watched& run) {
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.report.alarms(), IsEmpty()) << run.err;
}

class HeldStream : public ::testing::TestWithParam<const char*> {};

TEST_P(HeldStream, TakesNineHundredEntries) {
  const auto run = watch_linked(GetParam());
  expect_healthy(run);
  EXPECT_THAT(run.err, HasSubstr("No GPU failure seen"));
  EXPECT_THAT(run.err, Not(HasSubstr("--no-markers")));
}

INSTANTIATE_TEST_SUITE_P(Queue, HeldStream,
                         ::testing::Values("held", "held-per-thread", "held-behind-work",
                                           "held-with-events", "held-two-streams",
                                           "held-after-warm-up"));

TEST(Queue, IsNotFilledByTheChecksOfGuardPages) {
  const auto run = watch_linked("held-with-odd-buffer", {"--guard"});
  expect_healthy(run);
  EXPECT_THAT(run.err, HasSubstr("not checked for small overruns"));
}

TEST(Queue, KeepsOneSuspectWhileItMovesAndOnceItMovesAgain) {
  for (const char* name : {"moving-queue", "after-a-held-queue"}) {
    const auto run = watch_linked(name);
    EXPECT_EQ(run.report.first().kernel, "blur(float*, int)") << run.err;
    EXPECT_EQ(run.report.first().confidence, "confirmed") << run.err;
  }
}

TEST(Queue, HasSeveralSuspectsWhereItWasHeld) {
  const auto finding = watch_linked("held-queue").report.first();
  EXPECT_THAT(finding.suspects, Contains("blur(float*, int)"));
  EXPECT_THAT(finding.suspects, SizeIs(Le(3)));
  EXPECT_EQ(finding.confidence, "likely");
}

TEST(Queue, ThatBlocksTheHostIsReportedWithTheWayOut) {
  const auto run = watch_linked("full-queue");
  EXPECT_EQ(run.out, "blocked\n");
  EXPECT_THAT(run.err, HasSubstr("may be the cause"));
  EXPECT_THAT(run.err, HasSubstr("--no-markers"));
  EXPECT_THAT(watch_linked("full-queue", {"--hang-after", "1s"}).report.first().text,
              HasSubstr("--no-markers"));
}

TEST(NoMarkers, LeavesTheWholeQueueToTheProgram) {
  const auto run = watch_linked("full-queue", {"--no-markers"});
  expect_healthy(run);
  EXPECT_EQ(run.out, "");
}

TEST(NoMarkers, StillFindsTheCauseAndSaysWhyNoKernelIsNamed) {
  const auto run = watch_linked("illegal-address", {"--no-markers"});
  EXPECT_EQ(run.report.first().id, "illegal-address");
  EXPECT_EQ(run.report.first().kernel, "");
  EXPECT_THAT(run.err, HasSubstr("With --no-markers"));
  EXPECT_EQ(watch_linked("freed-small", {"--no-markers"}).report.first().id, "use-after-free");
}

TEST(NoMarkers, ExcludesTheOptionsThatNeedThem) {
  for (const char* other : {"--pinpoint", "--hang-after=1s"}) {
    const auto run = watch_linked("start", {"--no-markers", other});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("excludes"));
  }
}

class OtherWork : public ::testing::TestWithParam<const char*> {};

TEST_P(OtherWork, IsNotTimedAsAKernel) {
  expect_healthy(watch_linked(GetParam(), {"--hang-after", "1s"}));
}

INSTANTIATE_TEST_SUITE_P(Slow, OtherWork,
                         ::testing::Values("host-function", "array-copy", "context-wait"));

class Capture : public ::testing::TestWithParam<const char*> {};

TEST_P(Capture, GetsNoMarkers) { expect_healthy(watch_linked(GetParam())); }

INSTANTIATE_TEST_SUITE_P(Newer, Capture,
                         ::testing::Values("recapture", "unknown-capture", "graphics-capture"));

TEST(Exit, WaitsForALateFault) {
  for (const char* name : {"late-fault", "late-fault-then-reset", "late-fault-destroyed-stream"}) {
    const auto run = watch_linked(name);
    EXPECT_EQ(run.report.program_code, 0);
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.report.first().kernel, "blur(float*, int)") << run.err;
  }
}

TEST(Exit, WaitsForAKernelThatEnds) {
  const auto run = watch_linked("exit-during-short-kernel");
  expect_healthy(run);
  EXPECT_THAT(run.err, HasSubstr("No GPU failure seen"));
  EXPECT_THAT(run.err, Not(HasSubstr("seen to finish")));
}

TEST(Exit, SaysInTheLastLineThatAKernelStillRan) {
  const auto run = watch_linked("exit-during-long-kernel");
  EXPECT_EQ(run.report.program_code, 0);
  EXPECT_THAT(run.err, Not(HasSubstr("No GPU failure seen")));
  EXPECT_THAT(run.err.substr(run.err.rfind("\n\n") + 1), HasSubstr("sleep_for was still running"));
}

}  // namespace
}  // namespace gpudoctor::testing
