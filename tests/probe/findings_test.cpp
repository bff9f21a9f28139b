// What a user reads after `probe`: the checks and the causes together.

#include <gmock/gmock.h>

#include "diagnosis/diagnose.hpp"
#include "fake_machine.hpp"

namespace gpudoctor::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<Finding> findings_on(const FakeMachine& machine) {
  return diagnosis::diagnose(machine.examine().evidence);
}

/// "error gpu-off-bus" for each error and warning.
std::vector<std::string> alarms_on(const FakeMachine& machine) {
  std::vector<std::string> alarms;
  for (const Finding& finding : findings_on(machine)) {
    if (finding.severity != Severity::note)
      alarms.push_back(std::string(to_string(finding.severity)) + " " + finding.id);
  }
  return alarms;
}

void log_xid(const FakeMachine& machine, int number, const std::string& text = "pid=1, name=a") {
  machine.log("NVRM: Xid (PCI:0000:01:00): " + std::to_string(number) + ", " + text);
}

TEST(ProbeFindings, AnXidThatAsksForAResetFails) {
  for (const int number : {46, 54, 62, 109, 110, 119, 120, 136, 143, 149, 155, 156, 158}) {
    const FakeMachine machine;
    log_xid(machine, number);
    EXPECT_THAT(alarms_on(machine), ElementsAre(HasSubstr("error "))) << number;
    EXPECT_EQ(check_named(machine.examine(), "kernel log").status, CheckStatus::failed) << number;
  }
}

TEST(ProbeFindings, AnXidThatLeavesNoDamagePassesAndIsExplained) {
  const FakeMachine machine;
  for (const int number : {13, 31, 32, 38, 43, 44, 45, 69, 106}) log_xid(machine, number);
  log_xid(machine, 145, "RLW_RXPIPE Nonfatal XC0 i0 Link 00");
  EXPECT_THAT(alarms_on(machine), IsEmpty());
  const Check check = check_named(machine.examine(), "kernel log");
  EXPECT_EQ(check.status, CheckStatus::passed);
  EXPECT_THAT(check.detail, HasSubstr("Xid 31 (a program's fault, not the GPU's: a page fault"));
}

TEST(ProbeFindings, ARequestForAResetFailsUntilTheDriverTakesItBack) {
  const FakeMachine machine;
  log_xid(machine, 154, "GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)");
  ASSERT_THAT(alarms_on(machine), ElementsAre("error cuda-error"));
  EXPECT_THAT(findings_on(machine)[0].fix, HasSubstr("nvidia-smi -r"));
  log_xid(machine, 154, "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)");
  EXPECT_THAT(alarms_on(machine), IsEmpty());
}

TEST(ProbeFindings, NvmlAsksForARebootWithoutAKernelLog) {
  FakeMachine machine;
  machine.become_sandbox();
  EXPECT_THAT(alarms_on(machine), IsEmpty());
  machine.set("NVML_DOUBLE_RECOVERY_ACTION", "2");
  ASSERT_THAT(alarms_on(machine), ElementsAre("error cuda-error"));
  EXPECT_THAT(findings_on(machine)[0].summary, HasSubstr("reboot"));
}

/// CUDA lists seven GPUs, and NVML cannot open the eighth.
void lose_one_of_eight(FakeMachine& machine, const std::string& nvml_error) {
  machine.set("CUDA_DOUBLE_DEVICES", "8");
  machine.set("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6");
  machine.set("NVML_DOUBLE_LOST", "0");
  machine.set("NVML_DOUBLE_LOST_WITH", nvml_error);
}

TEST(ProbeFindings, OneGpuOfEightThatCannotBeOpenedFails) {
  for (const auto& [error, advice] :
       {std::pair{"8", "power cables"}, {"11", "dmesg"}, {"999", "dmesg"}}) {
    FakeMachine machine;
    lose_one_of_eight(machine, error);
    ASSERT_THAT(alarms_on(machine), ElementsAre("error gpu-off-bus")) << error;
    EXPECT_THAT(findings_on(machine)[0].fix, HasSubstr(advice));
  }
}

TEST(ProbeFindings, TheXidOfAGpuThatCannotBeOpenedIsKept) {
  FakeMachine machine;
  lose_one_of_eight(machine, "999");
  machine.log("NVRM: Xid (PCI:0000:08:00): 95, pid=1, name=a, Uncontained: LTC TAG");
  EXPECT_THAT(alarms_on(machine), ::testing::Contains("error ecc-error"));
}

TEST(ProbeFindings, TheGpuOfAnotherJobIsNotOurs) {
  FakeMachine machine;
  lose_one_of_eight(machine, "4");  // NVML_ERROR_NO_PERMISSION
  machine.log("NVRM: Xid (PCI:0000:08:00): 95, pid=1, name=a, Uncontained: LTC TAG");
  EXPECT_THAT(alarms_on(machine), IsEmpty());
}

TEST(ProbeFindings, ThePageCacheIsNotAnotherProcess) {
  for (const char* sharing : {"CUDA_DOUBLE_INTEGRATED", "NVML_DOUBLE_NUMA_NODE"}) {
    FakeMachine machine;
    machine.set(sharing, "1");
    machine.set("CUDA_DOUBLE_OTHERS_MIB", "78000");
    machine.write("proc/meminfo", "MemFree: 1024 kB\nMemAvailable: 73400320 kB\n");
    EXPECT_THAT(findings_on(machine), IsEmpty()) << sharing;
    EXPECT_THAT(check_named(machine.examine(), "device 0: memory in use").detail,
                HasSubstr("70 GiB available"));
    machine.set("NVML_DOUBLE_PROCESSES", "1");
    EXPECT_EQ(findings_on(machine).at(0).id, "memory-held-by-others") << sharing;
  }
}

TEST(ProbeFindings, UnderWsl2TheDriverBelongsToWindows) {
  const auto harmless = AllOf(HasSubstr("Windows"), Not(HasSubstr("nvidia-modprobe")));
  {
    FakeMachine machine;
    machine.become_wsl2();
    machine.remove_libraries();
    EXPECT_THAT(findings_on(machine).at(0).fix, AllOf(harmless, HasSubstr("/usr/lib/wsl/lib")));
  }
  FakeMachine machine;
  machine.become_wsl2();
  machine.remove("dev/dxg");
  machine.refuse_cuda(100);
  machine.refuse_nvml(9);
  EXPECT_THAT(findings_on(machine).at(0).fix, harmless);
}

TEST(ProbeFindings, TheFabricAdviceCoversNewerServers) {
  for (const int code : {802, 919}) {
    FakeMachine machine;
    machine.set("NVML_DOUBLE_FABRIC_STATE", "2");
    machine.refuse_cuda(code);
    ASSERT_THAT(alarms_on(machine), ElementsAre("error fabric-manager")) << code;
    EXPECT_THAT(findings_on(machine)[0].fix, AllOf(HasSubstr("NVL72"), HasSubstr("nvlsm")));
  }
}

TEST(ProbeFindings, AGpuOutsideTheFabricIsAWarning) {
  FakeMachine machine;
  machine.set("NVML_DOUBLE_FABRIC_STATE", "2");
  EXPECT_THAT(alarms_on(machine), IsEmpty()) << "a single GPU has no peers";
  machine.set("CUDA_DOUBLE_DEVICES", "2");
  EXPECT_THAT(alarms_on(machine), ElementsAre("warning fabric-manager"));
}

TEST(ProbeFindings, Toolkit13CannotBuildForAV100) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_CAPABILITY_MAJOR", "7");
  ASSERT_THAT(alarms_on(machine), ElementsAre("warning arch-mismatch"));
  EXPECT_THAT(findings_on(machine)[0].fix, HasSubstr("CUDA 12.9"));
  machine.write("usr/local/cuda/include/cuda.h", "#define CUDA_VERSION 12090\n");
  EXPECT_THAT(alarms_on(machine), IsEmpty());
}

}  // namespace
}  // namespace gpudoctor::testing
