#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "watched.hpp"

namespace gpudoctor::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

TEST(Crash, StillEndsTheProgramWithItsSignal) {
  EXPECT_EQ(watch_linked("read-on-host").report.program_signal, SIGSEGV);
  const auto sent = watch_linked("sent-segmentation-fault");
  EXPECT_EQ(sent.report.program_signal, SIGSEGV);
  EXPECT_THAT(sent.report.alarms(), IsEmpty());
}

TEST(Crash, StillReachesTheProgramsHandler) {
  for (const char* name : {"handler-set-first", "handler-set-later"}) {
    const auto run = watch_linked(name);
    EXPECT_EQ(run.report.program_code, 9) << name;
    EXPECT_THAT(run.err, HasSubstr("handled\n"));
  }
}

TEST(Hang, SaysWhenTheGridCannotBeResident) {
  const auto text_of = [](const char* name) {
    return watch_linked(name, {"--hang-after", "1s"}).report.first().text;
  };
  EXPECT_THAT(text_of("too-many-blocks"), HasSubstr("only 264 of its 265 blocks"));
  EXPECT_THAT(text_of("resident-blocks"), AllOf(HasSubstr("sleep_for"), Not(HasSubstr("at once"))));
}

TEST(Hang, UnderCoreDumpListsTheKernelsThatShareAMarker) {
  StuckRun run({"--core-dump", "--hang-after", "1s"}, "stuck");
  ASSERT_TRUE(eventually([&] { return run.report().first().id == "hang"; })) << run.err();
  const auto finding = run.report().first();
  EXPECT_NE(finding.kernel, "innocent()");
  if (finding.kernel.empty()) {
    EXPECT_THAT(finding.suspects, UnorderedElementsAre("innocent()", "wait_for(int*)"));
  }
  run.let_go();
  run.wait();
}

TEST(Hang, UnderCoreDumpIsNotTheSumOfAGroup) {
  const auto run = watch_linked("slow-among-others", {"--core-dump", "--hang-after", "5s"});
  EXPECT_THAT(run.report.alarms(), IsEmpty()) << run.err;
}

#if defined(__x86_64__)
TEST(StaticRuntime, IsRedirectedAndAnswersAsBefore) {
  if (!std::filesystem::exists(program("real_runtime"))) GTEST_SKIP() << "no static runtime";
  const std::string plain = run_command({program("real_runtime")}, with_driver_double()).out;
  const std::string status = plain.substr(0, plain.find('\n'));
  EXPECT_THAT(plain, Not(HasSubstr("e9")));
  EXPECT_EQ(watch({}, {program("real_runtime")}).out, status + "\ne9 e9\n");
}
#endif

}  // namespace
}  // namespace gpudoctor::testing
