#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>

#include "watched.hpp"

namespace gpudoctor::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::ValuesIn;

struct Case {
  std::string name;
  std::string cause;
  std::string kernel;
  Words says;
  Words options;
  Environment settings;
  std::string severity = "error";
};

std::ostream& operator<<(std::ostream& out, const Case& tested) { return out << tested.name; }

std::string label(const ::testing::TestParamInfo<Case>& info) {
  std::string text = info.param.name;
  for (const auto& option : info.param.options) text += option;
  for (const auto& [name, value] : info.param.settings) {
    text.append(name, name.rfind('_')).append(value);
  }
  std::ranges::replace_if(text, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

Watched watch_case(const Case& tested) {
  return watch(tested.options, {program("linked"), tested.name}, tested.settings);
}

Watched watch_case(const char* name, const Words& options) {
  return watch(options, {program("linked"), name});
}

constexpr const char* illegal = "illegal-address";

std::vector<Case> kernel_faults() {
  return {
      {"illegal-address", illegal, blur},
      {"misaligned-address", "misaligned-address", blur},
      {"assert-fails", "device-assert", "assert_index(int)", {"index < size", "lookup.cu"}},
      {"launch-failure", "launch-failure", "faulty(int)"},
      {"timeout", "watchdog-timeout", "faulty(int)"},
      {"after-many-launches", illegal, blur},
      {"short-lived-streams", illegal, blur},
      {"second-launch", illegal, blur},
      {"inlined-in-lambda", illegal, blur},
      {"header-in-lambda", illegal, blur},
      {"unversioned-reset", illegal, blur},
      {"library-kernel", illegal, blur},
      {"cooperative", illegal, blur},
      {"idle-stream", illegal, blur},
      {"waiting-stream", illegal, blur},
      {"blocking-stream", illegal, blur},
      {"shared-stream", illegal, blur},
      {"busy-context", illegal, blur},
      {"child-fault", illegal, blur},
      {"fault-then-exit-zero", illegal, blur},
      {"fault-then-killed", illegal, blur},
      {"slow-stream", illegal, blur, {}, {"--pinpoint"}},
      {"captured-graph", illegal, blur, {}, {"--pinpoint"}},
      {"built-graph", illegal, blur, {}, {"--pinpoint"}},
      {"illegal-address", illegal, blur, {}, {}, {{"CUDA_DOUBLE_VERSION", "11080"}}},
  };
}

std::vector<Case> refusals() {
  return {
      {"grid-over", "grid-limit", "innocent()", {"is 65536", "limit is 65535"}},
      {"grid-70000", "grid-limit", "innocent()", {"70000", "65535"}, {"--as", "geforce-9800-gt"}},
      {"runtime-refuses", "launch-config", "innocent()", {"never ran"}},
      {"block-over", "block-limit", "innocent()", {"1025", "1024"}},
      {"block-product-over", "block-limit", "innocent()", {"2048", "1024"}},
      {"grid-empty", "empty-grid", "innocent()"},
      {"shared-over", "shared-memory-limit", "innocent()", {"65536 bytes", "49152"}},
      {"registers-over", "launch-resources", "heavy()", {"168 registers", "384 threads"}},
      {"other-architecture", "arch-mismatch", "", {"9.0"}},
      {"other-architecture-lazy", "arch-mismatch"},
      {"future-ptx", "ptx-too-new"},
      {"no-context", "invalid-context"},
      {"fork-and-allocate", "fork-after-init"},
      {"start", "no-device", "", {}, {}, {{"CUDA_VISIBLE_DEVICES", ""}}},
      {"start", "driver-library-mismatch", "", {}, {}, {{"CUDA_DOUBLE_INIT_ERROR", "803"}}},
      {"start", "device-busy", "", {}, {}, {{"CUDA_DOUBLE_COMPUTE_MODE", "2"}}},
      {"request-30-gib", "cuda-error", "", {}, {}, {{"CUDA_DOUBLE_FAIL_IN", "cuMemAlloc:801"}}},
  };
}

std::vector<Case> shortages() {
  // A GPU with a display gets a simulated budget; the double shares no memory between processes.
  const Environment display{{"CUDA_DOUBLE_WATCHDOG", "1"}};
  const Environment gpu_process{{"CUDA_DOUBLE_OTHERS_MIB", "61440"}};
  return {
      {"request-100-gib", "out-of-memory", "", {"100 GiB", "80 GiB"}},
      {"request-100-gib", "out-of-memory", "", {}, {}, gpu_process},
      {"request-30-gib", "memory-held-by-others", "", {"hold 60.5 GiB"}, {}, gpu_process},
      {"request-30-gib", "out-of-memory", "", {"simulated"}, {"--free-memory", "4GiB"}, display},
      {"request-negative", "allocation-size-overflow"},
      {"leak", "memory-leak", "", {"77 allocated"}},
      {"leak-pitched", "memory-leak"},
      {"leak-stream-ordered", "memory-leak"},
      {"leak-mapped", "memory-leak"},
      {"contexts-leaked", "context-leak", "", {"512 MiB"}, {}, {{"CUDA_DOUBLE_TOTAL_MIB", "4200"}}},
      {.name = "contexts-leaked", .cause = "context-leak", .severity = "warning"},
      {"fragmented-pool", "memory-fragmentation", "", {"30 GiB"}},
  };
}

std::vector<Case> bad_accesses() {
  return {
      {"write-one-past", "out-of-bounds", blur, {"4096 bytes"}, {"--guard"}},
      {"write-one-past-odd", "out-of-bounds", blur, {}, {"--guard"}},
      {"write-one-past-pitched", "out-of-bounds", blur, {}, {"--guard"}},
      {"read-one-past", "out-of-bounds", "read_all(float const*, int)", {}, {"--guard"}},
      {"freed-large", "use-after-free", blur},
      {.name = "freed-small", .cause = "use-after-free", .kernel = blur, .severity = "warning"},
      {"freed-small", "use-after-free", blur, {}, {"--guard"}},
      {"freed-and-reused", "use-after-free", blur, {}, {"--guard"}},
  };
}

std::vector<Case> wrong_pointers() {
  const Environment pageable{{"CUDA_DOUBLE_PAGEABLE", "1"}};
  const char* on_host = "device-pointer-on-host";
  return {
      {"host-argument", "host-pointer", blur, {"argument 1 of blur", "cudaMalloc"}},
      {"host-argument", illegal, blur, {}, {}, pageable},
      {"fault-beside-pinned", illegal, "range(float*, float*, int)"},
      {"fault-beside-registered", illegal, "range(float*, float*, int)"},
      {"null-argument", illegal, blur, {"argument 1 of blur (float*) is a null pointer"}},
      {"gemm-host-matrix", "host-pointer", blur, {"C of cublasSgemm"}},
      {"read-on-host", on_host, "", {"byte 12", "2 MiB, allocated at"}},
      {"handler-set-first", on_host},
      {"handler-set-later", on_host},
      {"gemm-device-alpha", on_host, "", {"alpha of cublasSgemm", "pointer mode"}},
  };
}

std::vector<Case> refused_calls() {
  return {
      {"copy-elements-for-bytes",
       "bad-copy",
       "",
       {"16 KiB into a buffer of 4 KiB", "sizeof(float)"}},
      {"copy-into-pointer", "bad-copy", "", {"size of a pointer"}},
      {"copy-past-offset", "bad-copy", "", {"starts 3 KiB into", "1 KiB past its end"}},
      {"copy-behind-the-end", "bad-copy", "", {"starts just behind the buffer", "buffer of 4 MiB"}},
      {"two-bad-copies", "bad-copy", "", {"buffer of 4 KiB", "a copy of 56 bytes"}},
      {"copy-the-wrong-way", "bad-copy", "", {"source of a device-to-host copy is host memory"}},
      {"copy-from-freed", "bad-copy", "", {"had been freed", "freed at pointers.cpp"}},
      {"fill-words", "bad-copy", "", {"counts values"}},
#if defined(__x86_64__)
      {"copy-narrow-rows", "bad-copy", "", {"source's pitch is only 16"}},
#endif
      {"gemm-short-ldc", "library-argument", "", {"ldc of cublasSgemm is 8", "m (32)"}},
  };
}

std::vector<Case> slow_kernels() {
  const std::string sleeper = "sleep_for(int)";
  return {
      {"one-slow-block", "serial-kernel", sleeper, {}, {}, {}, "warning"},
      {"three-seconds", "watchdog-risk", sleeper, {}, {}, {}, "note"},
      {"three-seconds",
       "watchdog-risk",
       sleeper,
       {},
       {},
       {{"CUDA_DOUBLE_WATCHDOG", "1"}},
       "warning"},
  };
}

std::vector<Case> near_misses() {
  std::vector<Case> cases;
  for (const char* name : {"assert-holds",
                           "chain-handlers",
                           "copy-that-fits",
                           "copy-rows",
                           "recover-from-own-fault",
                           "gemm-two-versions",
                           "grid-at-limit",
                           "runtime-accepts",
                           "block-at-limit",
                           "shared-opted-in",
                           "registers-at-limit",
                           "fall-back-to-ptx",
                           "probe-for-context",
                           "lazy-start-wrapped",
                           "lazy-start-unwrapped",
                           "grid-70000",
                           "fork-and-idle",
                           "many-slow-blocks",
                           "behind-a-slow-kernel",
                           "request-30-gib",
                           "allocate-and-free",
                           "contexts-destroyed",
                           "freed-and-allocated-again",
                           "free-in-stream-order",
                           "retry-poll-capture",
                           "launch-during-capture",
                           "dependent-pairs",
                           "reset",
                           "every-kind",
                           "write-one-past"}) {
    cases.push_back({name});
  }
  for (const char* name : {"write-to-the-end-odd", "freed-and-allocated-again", "free-while-in-use",
                           "every-kind", "address-range", "freed-with-context", "allocate-and-free",
                           "retry-poll-capture", "reset"}) {
    cases.push_back({.name = name, .options = {"--guard"}});
  }
  cases.push_back({"peer-access", "", "", {}, {"--guard"}, {{"CUDA_DOUBLE_DEVICES", "2"}}});
  cases.push_back(
      {"many-small-buffers", "", "", {}, {"--guard"}, {{"CUDA_DOUBLE_TOTAL_MIB", "4096"}}});
  cases.push_back({.name = "launch-during-capture", .options = {"--pinpoint"}});
  cases.push_back({.name = "idle-on-the-host", .options = {"--hang-after", "1s"}});
  return cases;
}

class Faulty : public ::testing::TestWithParam<Case> {};

TEST_P(Faulty, GetsItsCauseFirst) {
  const Case& tested = GetParam();
  const auto run = watch_case(tested);
  SCOPED_TRACE(run.err);
  const auto finding = run.report.first();
  ASSERT_EQ(finding.id, tested.cause);
  EXPECT_EQ(finding.severity, tested.severity);
  EXPECT_EQ(finding.kernel, tested.kernel);
  EXPECT_EQ(run.status != 0, tested.severity == "error");
  EXPECT_THAT(run.err, HasSubstr("[" + tested.cause + "]"));
  for (const auto& words : tested.says) EXPECT_THAT(finding.text, HasSubstr(words));
  if (tested.cause == illegal) {
    EXPECT_EQ(finding.confidence, "confirmed");
  }
  if (run.out.starts_with("blame ")) {
    EXPECT_THAT(run.out, HasSubstr("/" + finding.file + ":" + std::to_string(finding.line) + "\n"));
  }
}

INSTANTIATE_TEST_SUITE_P(KernelFault, Faulty, ValuesIn(kernel_faults()), label);
INSTANTIATE_TEST_SUITE_P(Refusal, Faulty, ValuesIn(refusals()), label);
INSTANTIATE_TEST_SUITE_P(Shortage, Faulty, ValuesIn(shortages()), label);
INSTANTIATE_TEST_SUITE_P(BadAccess, Faulty, ValuesIn(bad_accesses()), label);
INSTANTIATE_TEST_SUITE_P(WrongPointer, Faulty, ValuesIn(wrong_pointers()), label);
INSTANTIATE_TEST_SUITE_P(RefusedCall, Faulty, ValuesIn(refused_calls()), label);
INSTANTIATE_TEST_SUITE_P(SlowKernel, Faulty, ValuesIn(slow_kernels()), label);

class Healthy : public ::testing::TestWithParam<Case> {};

TEST_P(Healthy, RaisesNoAlarm) {
  const auto run = watch_case(GetParam());
  SCOPED_TRACE(run.err);
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.report.program_code, 0);
  EXPECT_THAT(run.report.alarms(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(NearMiss, Healthy, ValuesIn(near_misses()), label);

void expect_suspects(const Watched& run, const Words& suspects) {
  SCOPED_TRACE(run.err);
  const auto finding = run.report.first();
  EXPECT_EQ(finding.id, illegal);
  EXPECT_EQ(finding.kernel, "");
  EXPECT_THAT(finding.suspects, IsSupersetOf(suspects));
  EXPECT_NE(finding.confidence, "confirmed");
  EXPECT_THAT(finding.text, HasSubstr("--pinpoint"));
}

TEST(Suspects, AreTheKernelsOfAllBusyStreams) {
  expect_suspects(watch_case("busy-stream", {}), {blur, "wait_for(int*)"});
}

TEST(Suspects, ComeFromEachThreadsOwnDefaultStream) {
  expect_suspects(watch({}, {program("linked_per_thread")}), {blur, "wait_for(int*)"});
}

TEST(Suspects, AreTheKernelsOfAGraph) {
  expect_suspects(watch_case("captured-graph", {}), {blur, "innocent()"});
  expect_suspects(watch_case("built-graph", {}), {blur, "innocent()"});
}

TEST(Facts, GiveTheLaunchAndItsWholeStack) {
  const auto finding = watch_case("illegal-address", {}).report.first();
  EXPECT_EQ(finding.launch, "[37,5,1] [96,1,1]");
  EXPECT_THAT(finding.callers,
              IsSupersetOf({HasSubstr("among_innocents"), HasSubstr("main"), HasSubstr("_start")}));
}

TEST(Facts, NameAnInlinedFunction) {
  EXPECT_THAT(watch_case("inlined-in-lambda", {}).report.first().callers.at(0),
              HasSubstr("launch_inlined"));
}

TEST(LastLaunches, LeadUpToTheFaultAndStopSoonAfter) {
  EXPECT_THAT(watch_case("illegal-address", {}).report.last_launches,
              ElementsAre("1 wait_for(int*) finished", "37 innocent() finished",
                          "1 blur(float*, int) unfinished", "3 innocent() unfinished"));
}

TEST(LastLaunches, CountThoseOfDestroyedStreamsAsFinished) {
  const auto launches = watch_case("short-lived-streams", {}).report.last_launches;
  EXPECT_THAT(launches, Contains("1 blur(float*, int) unfinished"));
  EXPECT_THAT(launches.at(0), EndsWith(" finished"));
}

TEST(LastLaunches, AreLeftOutWithoutAFault) {
  EXPECT_THAT(watch_case("assert-holds", {}).report.last_launches, IsEmpty());
}

// On a machine without a GPU, that is found too and comes first.
TEST(Verdict, NamesTheStubLibrary) {
  const auto run = watch({}, {program("linked"), "start"}, {{"CUDA_DOUBLE_INIT_ERROR", "34"}});
  EXPECT_THAT(run.report.alarms(), IsSupersetOf({"stub-library"}));
}

TEST(Verdict, FoldsTheFailuresAfterAFaultIntoIt) {
  EXPECT_THAT(watch_case("fault-then-exit-zero", {}).report.alarms(), ElementsAre(illegal));
}

TEST(Verdict, FailsARefusedLaunchThatTheProgramIgnored) {
  const auto run = watch_case("grid-over", {});
  EXPECT_EQ(run.report.program_code, 0);
  EXPECT_EQ(run.status, 1);
}

TEST(Verdict, FollowsIgnoreAndFailOn) {
  EXPECT_EQ(watch_case("grid-over", {"--ignore", "grid-limit"}).status, 0);
  EXPECT_EQ(watch_case("grid-over", {"--ignore", "grid-limit:innocent"}).status, 0);
  EXPECT_EQ(watch_case("grid-over", {"--ignore", "grid-limit:blur"}).status, 1);
  EXPECT_EQ(watch_case("grid-over", {"--fail-on", "never"}).status, 0);
  EXPECT_EQ(watch_case("contexts-leaked", {"--fail-on", "warning"}).status, 1);
}

TEST(Verdict, SaysWhatItDidNotCheck) {
  EXPECT_THAT(watch_case("every-kind", {}).err, HasSubstr("results"));
  EXPECT_THAT(watch_case("every-kind", {"--guard"}).err, HasSubstr("compute-sanitizer"));
}

TEST(OwnWords, AddNoSecondCauseToWhatWasRecorded) {
  for (const char* words :
       {"cudaMalloc failed: cudaErrorInitializationError", "cudaMalloc failed",
        "RuntimeError: the model is too large for the GPU", "Error: GPU initialization failed",
        "RuntimeError: no CUDA device found"}) {
    for (const auto& [name, cause] : {std::pair("fork-and-allocate", "fork-after-init"),
                                      std::pair("illegal-address", "illegal-address")}) {
      const auto run = watch(
          {}, {"sh", "-c", R"("$0" "$1"; echo "$2" >&2; exit 1)", program("linked"), name, words});
      EXPECT_THAT(run.report.alarms(), ::testing::ElementsAre(cause)) << run.err;
    }
  }
}

TEST(Recording, GivesTheSameCauseLater) {
  const TemporaryFolder folder;
  watch_case("illegal-address", {"--record", folder / "run.jsonl"});
  const auto explained = gpudoctor({"explain", folder / "run.jsonl"});
  EXPECT_EQ(explained.status, 1);
  EXPECT_THAT(explained.out, HasSubstr("[illegal-address]"));
  EXPECT_THAT(explained.out, HasSubstr("blur"));
}

}  // namespace
}  // namespace gpudoctor::testing
