#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "watched.hpp"

namespace gpudoctor::testing {
namespace {

using supervisor::Descriptor;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

std::string numbered_lines(const std::string& line_end) {
  std::string text;
  for (int line = 0; line < 200; ++line) text += std::to_string(line) + line_end;
  return text;
}

/// What a terminal shows when it is both outputs of the watched case.
std::string on_a_terminal(const std::string& name) {
  const auto terminal = Descriptor::checked(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "openpt");
  unlockpt(terminal.get());
  auto line =
      Descriptor::checked(open(ptsname(terminal.get()), O_RDWR | O_NOCTTY | O_CLOEXEC), "open");
  const supervisor::Child child({.command = watch_command({}, {program("linked"), name}),
                                 .environment = with_driver_double(),
                                 .output = line.get(),
                                 .error = line.get()});
  line.close();
  std::string shown;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(terminal.get(), block.data(), block.size())) > 0;) {
    shown.append(block.data(), count);
  }
  return shown;
}

Outcome through_shell(const std::string& script, const Words& command) {
  Words words{"sh", "-c", script, "sh"};
  words.insert(words.end(), command.begin(), command.end());
  return run_command(words, with_driver_double());
}

TEST(Unwatched, InputOutputAndStatusAreTheProgramsOwn) {
  const auto input = std::string("caf\xe9\0\r\n", 7) + std::string(100000, 'x') + "\nno line end";
  const auto run = watch({}, {program("linked"), "echo"}, {}, input);
  EXPECT_EQ(run.status, 42);
  EXPECT_EQ(run.report.program_code, 42);
  EXPECT_TRUE(run.out == input);
  EXPECT_TRUE(run.err.starts_with(input));
}

TEST(Unwatched, ArgumentsArriveAsTyped) {
  EXPECT_EQ(watch({}, {"printf", "[%s]", "--guard", "", "a b", "--", "$HOME"}).out,
            "[--guard][][a b][--][$HOME]");
}

TEST(Unwatched, SignalMaskAndDispositionsAreInherited) {
  const Words command{"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"};
  EXPECT_EQ(watch({}, command).out, run_command(command).out);
}

TEST(Relay, KeepsTheOrderInAFileAndInAPipe) {
  const auto command = watch_command({}, {program("linked"), "alternate-outputs"});
  EXPECT_THAT(through_shell(R"("$@" 2>&1)", command).out, StartsWith(numbered_lines("\n")));
  EXPECT_THAT(through_shell(R"("$@" 2>&1 | cat)", command).out, StartsWith(numbered_lines("\n")));
}

TEST(Relay, KeepsTheOrderOnATerminal) {
  EXPECT_THAT(on_a_terminal("alternate-outputs"), StartsWith(numbered_lines("\r\n")));
}

TEST(Relay, IsATerminalOnlyWhereThereWasOne) {
  EXPECT_THAT(on_a_terminal("describe-outputs"), StartsWith("terminals: 11\r\n"));
  EXPECT_THAT(watch({}, {program("linked"), "describe-outputs"}).err,
              StartsWith("terminals: 00\n"));
}

TEST(Unwatched, TheProgramOutlivesTheSupervisor) {
  StuckRun run({}, "stuck");
  kill(run.supervisor(), SIGKILL);
  ASSERT_TRUE(eventually([&] {
    return read_file("/proc/" + std::to_string(run.supervisor()) + "/stat").find(") Z") !=
           std::string::npos;
  }));
  run.let_go();
  EXPECT_TRUE(eventually([&] { return run.err().ends_with("went on\n"); }));
}

TEST(Relay, IsLeftOutByNoCapture) {
  const Words command{program("linked"), "name-error-output"};
  const std::string script = R"("$@" 2> /dev/null)";
  EXPECT_THAT(through_shell(script, watch_command({}, command)).out, StartsWith("pipe:"));
  EXPECT_EQ(through_shell(script, watch_command({"--no-capture"}, command)).out, "/dev/null");
  EXPECT_EQ(watch({"--no-capture"}, {program("linked"), "assert-fails"}).report.first().id,
            "device-assert");
}

TEST(Children, ThatOutliveTheProgramAreNoPass) {
  const std::string script = "$0 three-seconds > /dev/null 2>&1 & sleep 2";
  const auto watched = watch({}, {"sh", "-c", script, program("linked")});
  EXPECT_EQ(watched.status, 3);
  EXPECT_NE(watched.err.find("outlived the program"), std::string::npos);
}

TEST(Children, AreFollowedThroughAShell) {
  const auto run =
      watch({}, {"sh", "-c", R"("$0" start; "$0" illegal-address; true)", program("linked")});
  EXPECT_EQ(run.report.program_code, 0);
  EXPECT_EQ(run.report.first().kernel, "blur(float*, int)");
  EXPECT_EQ(run.status, 1);
}

TEST(Hang, IsReportedWhileTheProgramIsLeftRunning) {
  StuckRun run({"--hang-after", "1s"}, "stuck");
  ASSERT_TRUE(eventually([&] { return run.report().first().id == "hang"; })) << run.err();
  EXPECT_EQ(run.report().first().kernel, "wait_for(int*)");
  EXPECT_TRUE(eventually([&] { return run.err().find("[hang]") != std::string::npos; }));
  run.let_go();
  run.wait();
  EXPECT_THAT(run.err(), HasSubstr("went on\n"));
  EXPECT_EQ(run.report().program_code, 0);
}

TEST(Signals, InterruptOfTheGroupStillGivesAReport) {
  StuckRun run({}, "refused-then-stuck");
  killpg(run.supervisor(), SIGINT);
  run.wait();
  EXPECT_EQ(run.report().program_signal, SIGINT);
  EXPECT_THAT(run.report().alarms(), Contains("grid-limit"));
}

TEST(Signals, TerminationReachesTheProgramsHandler) {
  StuckRun run({}, "handle-termination");
  kill(run.supervisor(), SIGTERM);
  EXPECT_EQ(run.wait(), 17);
  EXPECT_EQ(run.report().program_code, 17);
}

TEST(Signals, KillOfTheProgramStillGivesAReport) {
  StuckRun run({}, "refused-then-stuck");
  kill(run.program_pid(), SIGKILL);
  EXPECT_EQ(run.wait(), 128 + SIGKILL);
  EXPECT_THAT(run.report().alarms(), Contains("grid-limit"));
  EXPECT_THAT(run.report().alarms(), Contains("process-killed"));
}

TEST(BadInput, MissingCommand) {
  const auto run = watch({}, {"no-such-program"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("no-such-program"));
  EXPECT_EQ(gpudoctor({"watch"}).status, 2);
}

TEST(BadInput, OptionsAreCheckedBeforeTheProgramRuns) {
  for (const Words& options : {Words{"--hang-after", "soon"}, Words{"--free-memory", "lots"},
                               Words{"--fail-on", "sometimes"}, Words{"--ignore", "no-such-id"}}) {
    const auto run = watch(options, {"echo", "ran"});
    EXPECT_EQ(run.status, 2) << options.front();
    EXPECT_THAT(run.out, IsEmpty()) << options.front();
  }
}

TEST(BadInput, ProgramThatNeverReachesForTheDriver) {
  const auto run = watch({}, {program("loading")});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("driver"));
}

TEST(BadInput, StaticProgram) {
  const TemporaryFolder folder;
  std::filesystem::copy_file(program("statically_linked"), folder / "app");
  const auto run = watch({}, {folder / "app"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("static"));
}

TEST(BadInput, SetuidProgram) {
  constexpr uid_t nobody = 65534;
  const TemporaryFolder folder;
  const auto copy = folder / "app";
  std::filesystem::copy_file(program("loading"), copy);
  if (chown(copy.c_str(), nobody, -1) != 0) GTEST_SKIP() << "only root can give a file away";
  ASSERT_EQ(chmod(copy.c_str(), S_ISUID | 0755), 0);
  const auto run = watch({}, {copy});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("setuid"));
}

}  // namespace
}  // namespace gpudoctor::testing
