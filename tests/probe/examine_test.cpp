#include <gmock/gmock.h>

#include "fake_machine.hpp"
#include "model/units.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum EventKind;

TEST(Examine, DescribesTheDevice) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_OTHERS_MIB", "1024");
  const auto result = machine.examine({.measure_context = true});
  const Device& device = result.evidence.devices.at(0);
  EXPECT_EQ(device.name, "Test Double H100");
  EXPECT_EQ(device.uuid, "GPU-10101010-1010-1010-1010-101010101010");
  EXPECT_EQ(device.compute_capability, "9.0");
  EXPECT_EQ(device.memory_total_bytes, 80 * gib);
  EXPECT_EQ(device.memory_free_bytes, 79 * gib);
  EXPECT_EQ(device.limits.max_block, (Dim3{1024, 1024, 64}));
  EXPECT_EQ(device.limits.shared_bytes_per_block_opt_in, 227 * kib);
  EXPECT_EQ(device.compute_mode, "default");
  EXPECT_EQ(device.driver_version, "580.65.06");
  EXPECT_EQ(device.cuda_version, "13.0");
  EXPECT_FALSE(device.watchdog);
  EXPECT_EQ(result.context_bytes, 512 * mib);
}

TEST(Examine, NoRoomForASecondContextIsNoFailure) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_TOTAL_MIB", "800");
  const auto result = machine.examine({.measure_context = true});
  EXPECT_TRUE(result.usable);
  EXPECT_EQ(result.context_bytes, std::nullopt);
  EXPECT_THAT(result.evidence.processes.at(0).failures, IsEmpty());
}

TEST(Examine, ExaminesEveryDeviceOrTheChosenOne) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_DEVICES", "4");
  EXPECT_EQ(check_named(machine.examine(), "device 3: kernel").status, CheckStatus::passed);

  const auto chosen = machine.examine({.device = 2});
  ASSERT_EQ(chosen.evidence.devices.size(), 1);
  EXPECT_EQ(chosen.evidence.devices[0].index, 2);
  EXPECT_EQ(chosen.evidence.machine->health.at(0).uuid, chosen.evidence.devices[0].uuid);
  EXPECT_THROW((void)machine.examine({.device = 4}), UsageError);
  EXPECT_THROW((void)machine.examine({.device = -1}), UsageError);

  machine.set("CUDA_VISIBLE_DEVICES", "");
  const auto hidden = machine.examine({.device = 4});
  const Failure& failure = hidden.evidence.processes.at(0).failures.at(0);
  EXPECT_EQ(std::tie(failure.call, failure.code, failure.name),
            std::tuple("cuInit", 100, "CUDA_ERROR_NO_DEVICE"));
}

TEST(Examine, AWrongResultIsAComparison) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_WRONG_RESULTS", "1");
  const auto result = machine.examine();
  EXPECT_FALSE(result.usable);
  const Comparison& comparison = result.evidence.observations.comparisons.at(0);
  EXPECT_EQ(comparison.mismatches, 1);
  EXPECT_NE(comparison.samples.at(0).actual, comparison.samples.at(0).expected);
}

TEST(Examine, AHangNamesItsCallAndKeepsWhatCameBefore) {
  FakeMachine machine;
  machine.set("CUDA_DOUBLE_HANG_IN", "cuCtxCreate");
  const auto result = machine.examine({.deadline = 4s});
  EXPECT_THAT(kinds_of(result), ElementsAre(driver_call_hung));
  EXPECT_THAT(all_seen(result), HasSubstr("cuCtxCreate on device 0 did not return"));
  EXPECT_EQ(result.evidence.devices.size(), 1);
}

TEST(Examine, CudaIsStillTriedWhenNvmlHangs) {
  FakeMachine machine;
  machine.set("NVML_DOUBLE_HANG_IN", "nvmlInit");
  const auto result = machine.examine({.deadline = 4s});
  EXPECT_TRUE(result.usable);
  EXPECT_THAT(all_seen(result), HasSubstr("nvmlInit did not return"));
}

TEST(Examine, AMissingNodeIsNotBlamedForACrash) {
  FakeMachine machine;
  machine.remove("dev/nvidia-uvm");
  machine.refuse_nvml(999);
  machine.set("CUDA_DOUBLE_CRASH_IN", "cuInit");
  EXPECT_THAT(kinds_of(machine.examine()), ElementsAre(driver_call_crashed));
}

}  // namespace
}  // namespace gpudoctor::testing
