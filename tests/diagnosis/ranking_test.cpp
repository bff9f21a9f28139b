#include <gmock/gmock.h>

#include "explain.hpp"
#include "model/report.hpp"

namespace gpudoctor::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

std::string xid(int number) {
  return "NVRM: Xid (PCI:0000:01:00): " + std::to_string(number) + ", x\n";
}

constexpr const char* full_shm = "NCCL WARN failed to extend /dev/shm/nccl-a\n";

TEST(Ranking, KeepsIndependentFaultsOfAMachineApart) {
  EXPECT_THAT(ids(explain(full_shm + xid(119))),
              ElementsAre("firmware-timeout", "shared-memory-too-small"));
  EXPECT_THAT(ids(explain(xid(119) + xid(143))), ElementsAre("firmware-timeout", "cuda-error"));
}

TEST(Ranking, KeepsEachXidThatSharesACause) {
  const auto findings = explain(xid(143) + xid(62) + xid(143));
  ASSERT_THAT(ids(findings), ElementsAre("cuda-error", "cuda-error"));
  EXPECT_EQ(findings[0].find<LogLine>()->count, 2);
  EXPECT_EQ(findings[1].find<LogLine>()->quote.line, 2);
}

TEST(Ranking, DoesNotBlameTheDriverForAShortageThatTheLogStates) {
  EXPECT_THAT(ids(explain(xid(119) + "CUDA out of memory. Tried to allocate 2.00 GiB\n")),
              ElementsAre("firmware-timeout", "out-of-memory"));
}

TEST(Ranking, DoesNotBlameTheDriverForAnAssertion) {
  EXPECT_THAT(ids(explain(xid(119) + "a.cu:7: void a(): block: [2,0,0], thread: [5,0,0] "
                                     "Assertion `i < n` failed.\n")),
              ElementsAre("firmware-timeout", "device-assert"));
}

TEST(Ranking, BlamesNoRecordedKernelForAFirmwareTimeoutThatThePrintoutShows) {
  Evidence run = read_log(xid(119));
  Process& process = run.processes.at(0);
  process.events.at(0).time.clock = Clock::output;
  process.recorded = true;
  process.failures = {{.code = 700, .time = {Clock::wall, 5}}};
  process.suspects = {{.kernel = "blur"}};
  const auto findings = diagnosis::diagnose(run);
  ASSERT_THAT(ids(findings), ElementsAre("firmware-timeout"));
  EXPECT_EQ(findings[0].find<Effect>()->id, "illegal-address");
}

TEST(Ranking, BlamesNoHiddenDeviceOnceTheFirmwareHasStopped) {
  Evidence run = read_log("RuntimeError: No CUDA GPUs are available\n" + xid(119));
  Process& process = run.processes.at(0);
  for (Event& event : process.events) event.time.clock = Clock::output;
  process.recorded = true;
  process.failures = {{.call = "cuInit", .code = 100, .time = {Clock::wall, 5}}};
  EXPECT_THAT(ids(diagnosis::diagnose(run)), ElementsAre("firmware-timeout"));
}

TEST(Ranking, LetsNoLaterHardwareErrorExplainARecordedFault) {
  const auto failing = [](int rank, int code, std::uint64_t ns) {
    return Process{.id = {.rank = rank},
                   .recorded = true,
                   .failures = {{.code = code, .time = {Clock::wall, ns}}}};
  };
  EXPECT_THAT(ids(diagnosis::diagnose({.processes = {failing(0, 220, 9), failing(1, 700, 5)}})),
              ElementsAre("illegal-address", "nvlink-error"));
  EXPECT_THAT(ids(diagnosis::diagnose({.processes = {failing(0, 220, 5), failing(1, 700, 9)}})),
              ElementsAre("nvlink-error"));
}

TEST(Events, OfTwoKernelsKeepTheirOwnPlaces) {
  const auto findings = explain(
      "========= Invalid __global__ read of size 4\n"
      "=========     at a()+0x10\n"
      "=========     Address 0x10 is out of bounds\n"
      "========= Invalid __global__ write of size 4\n"
      "=========     at b()+0x10 in b.cu:9\n"
      "=========     by thread (3,0,0) in block (7,1,0)\n"
      "=========     Address 0x10 is out of bounds\n"
      "=========     and is 4 bytes after the nearest allocation\n");
  ASSERT_THAT(ids(findings), ElementsAre("out-of-bounds", "out-of-bounds"));
  EXPECT_EQ(findings[0].kernel, "a()");
  EXPECT_FALSE(findings[0].location);
  EXPECT_EQ(findings[0].find<Remark>(), nullptr);
  EXPECT_EQ(findings[1].kernel, "b()");
  const Location& place = findings[1].location.value();
  EXPECT_EQ(std::tie(place.role, place.site.file, place.site.line),
            std::tuple(Role::fault, "b.cu", 9));
  EXPECT_EQ(place.block, (Dim3{7, 1, 0}));
  EXPECT_EQ(place.thread, (Dim3{3, 0, 0}));
  EXPECT_EQ(findings[1].find<Remark>()->text, "4 bytes after the nearest allocation");
}

TEST(Errors, AreOnlyThoseThatTheLogNames) {
  const auto errors = [](std::string_view log) {
    const Evidence run = read_log(log);
    EXPECT_THAT(ids(diagnosis::diagnose(run)),
                ElementsAre(::testing::AnyOf("out-of-memory", "model-too-large")));
    return summarise({&run, 1}, {}).errors;
  };
  EXPECT_THAT(errors("RuntimeError: not enough GPU memory\n"), IsEmpty());
  EXPECT_THAT(errors("ValueError: No available memory for the cache blocks.\n"), IsEmpty());
  EXPECT_EQ(errors("RuntimeError: CUDA out of memory.\n").at(0).code, 2);
  EXPECT_EQ(errors("RuntimeError: not enough GPU memory\nCUDA error 2\n").at(0).code, 2);
}

TEST(SplitCauses, AnswerToTheirReleasedId) {
  const auto ignored_by = [](const char* rule) {
    auto findings = explain(full_shm + xid(119) + xid(79));
    Gate{.ignored = {rule}}.mark_ignored(findings);
    std::erase_if(findings, [](const Finding& finding) { return !finding.ignored; });
    return ids(findings);
  };
  EXPECT_THAT(ignored_by("cuda-error"),
              UnorderedElementsAre("firmware-timeout", "shared-memory-too-small"));
  EXPECT_THAT(ignored_by("firmware-timeout"), ElementsAre("firmware-timeout"));
}

}  // namespace
}  // namespace gpudoctor::testing
