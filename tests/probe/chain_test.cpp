#include <gmock/gmock.h>
#include <unistd.h>

#include "fake_machine.hpp"
#include "model/units.hpp"

namespace gpudoctor::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum EventKind;

struct Case {
  std::string name;
  void (*stage)(FakeMachine&);
  std::vector<EventKind> events;
  std::string seen;
};

std::string name_of(const ::testing::TestParamInfo<Case>& info) { return info.param.name; }
void PrintTo(const Case& each, std::ostream* out) { *out << each.name; }

std::vector<Case> broken_hosts() {
  return {
      {"NoGpuAndNoDriver",
       [](auto& m) {
         m.remove_gpu();
         m.unload_module();
         m.remove_libraries();
       },
       {no_gpu_on_bus, driver_library_missing},
       "lists no NVIDIA GPU"},
      {"NoGpuInAContainer",
       [](auto& m) {
         m.remove_gpu();
         m.unload_module();
         m.write(".dockerenv", "");
       },
       {no_gpu_on_bus},
       "0x10de"},
      {"UnreadableBusAndNoDriver",
       [](auto& m) {
         m.unload_module();
         m.become_sandbox();
         m.remove_libraries();
       },
       {driver_library_missing},
       "libcuda.so.1"},
      {"FellOffBus",
       [](auto& m) {
         m.refuse_cuda(999);
         m.refuse_nvml(999);
         m.log("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.", 100h);
       },
       {gpu_fell_off_bus},
       "fallen off the bus"},
      {"ModuleNotLoaded", [](auto& m) { m.unload_module(); }, {module_not_loaded}, "0000:01:00.0"},
      {"DriverNotInstalled",
       [](auto& m) {
         m.unload_module();
         m.remove_libraries();
       },
       {driver_not_installed},
       "libcuda.so.1 is not found either"},
      {"SecureBoot",
       [](auto& m) {
         m.unload_module();
         m.log("Loading of unsigned module is rejected");
       },
       {module_rejected},
       "unsigned module"},
      {"Nouveau",
       [](auto& m) {
         m.unload_module();
         m.bind_gpu_to("nouveau");
       },
       {nouveau_bound},
       "bound to the nouveau driver"},
      {"KeptForAGuest",
       [](auto& m) {
         m.unload_module();
         m.bind_gpu_to("vfio-pci");
       },
       {module_not_loaded},
       "vfio-pci"},
  };
}

std::vector<Case> broken_access() {
  return {
      {"NoNodes",
       [](auto& m) {
         m.remove_nodes();
         m.refuse_cuda(100);
         m.refuse_nvml(9);
       },
       {device_node_missing},
       "/dev/nvidiactl"},
      {"NoUnifiedMemoryNode",
       [](auto& m) {
         m.remove("dev/nvidia-uvm");
         m.refuse_cuda(999);
       },
       {device_node_missing},
       "/dev/nvidia-uvm"},
      {"ContainerWithoutGpu",
       [](auto& m) {
         m.write(".dockerenv", "");
         m.remove_nodes();
         m.remove_libraries();
       },
       {container_without_gpu},
       "/.dockerenv"},
      {"ContainerWithoutLibrary",
       [](auto& m) {
         m.write("run/.containerenv", "");
         m.remove_libraries();
       },
       {container_without_gpu},
       "no libcuda.so.1"},
      {"Wsl2WithoutGpu",
       [](auto& m) {
         m.become_wsl2();
         m.unload_module();
         m.remove("dev/dxg");
       },
       {device_node_missing},
       "/dev/dxg"},
      {"Wsl2WithoutDriver",
       [](auto& m) {
         m.become_wsl2();
         m.remove_libraries();
       },
       {driver_library_missing},
       "libcuda.so.1"},
  };
}

std::vector<Case> broken_starts() {
  return {
      {"LibraryOffThePath",
       [](auto& m) {
         m.become_sandbox();
         m.remove_libraries();
         m.write("usr/local/nvidia/lib64/libcuda.so.1", "");
       },
       {driver_library_missing},
       "there is one at /usr/local/nvidia/lib64/libcuda.so.1"},
      {"StubInASandbox",
       [](auto& m) {
         m.become_sandbox();
         m.install_library("cuda/stubs/libcuda.so");
         m.refuse_cuda(34);
         m.refuse_nvml(9);
       },
       {stub_library_loaded},
       "cuda/stubs/libcuda.so.1"},
      {"OlderCompatInASandbox",
       [](auto& m) {
         m.become_sandbox();
         m.install_library("cuda/compat/libcuda.so.570.26");
         m.refuse_cuda(803);
       },
       {compat_library_loaded},
       "570.26), a forward-compatibility library that does not work with kernel module 580.65.06"},
      {"CompatOnGeForce",
       [](auto& m) {
         m.install_library("compat/lib.real/libcuda.so.590.44.01");
         m.refuse_cuda(804);
       },
       {compat_library_loaded},
       "this GPU does not support"},
      {"UpgradedWithoutReboot",
       [](auto& m) {
         m.install_library("lib/libcuda.so.580.95.05");
         m.refuse_cuda(803);
         m.refuse_nvml(18);
       },
       {driver_versions_differ},
       "580.95.05), which does not match kernel module 580.65.06"},
      {"EmptyListInASandbox",
       [](auto& m) {
         m.become_sandbox();
         m.set("CUDA_VISIBLE_DEVICES", "");
       },
       {devices_hidden},
       "set but empty"},
      {"EmptyListWithoutPciOrNvml",
       [](auto& m) {
         m.remove_gpu();
         m.refuse_nvml(9);
         m.set("CUDA_VISIBLE_DEVICES", "");
       },
       {devices_hidden},
       "set but empty"},
      {"IndexPastTheLast",
       [](auto& m) { m.set("CUDA_VISIBLE_DEVICES", "1,0"); },
       {devices_hidden},
       "'1,0', which selects no GPU; this machine has 1 GPU"},
      {"AnotherMachinesUuid",
       [](auto& m) { m.set("CUDA_VISIBLE_DEVICES", "GPU-abcd"); },
       {devices_hidden},
       "GPU-abcd"},
      {"MigWithoutInstances",
       [](auto& m) {
         m.set("NVML_DOUBLE_MIG", "1");
         m.refuse_cuda(100);
       },
       {mig_without_instances},
       "no instance"},
      {"FabricManagerStopped",
       [](auto& m) {
         m.set("NVML_DOUBLE_FABRIC_STATE", "2");
         m.refuse_cuda(802);
       },
       {fabric_not_ready},
       "1 of 1 GPU"},
      {"NvSwitchAlone",
       [](auto& m) {
         m.write("sys/bus/pci/devices/0000:07:00.0/vendor", "0x10de\n");
         m.write("sys/bus/pci/devices/0000:07:00.0/class", "0x068000\n");
         m.refuse_cuda(802);
       },
       {fabric_not_ready},
       "NVSwitch"},
      {"NothingExplainsIt", [](auto& m) { m.refuse_cuda(999); }, {}, ""},
      {"AGoodListIsNotBlamed", [](auto& m) { m.refuse_cuda(100); }, {}, ""},
  };
}

std::vector<Case> broken_devices() {
  return {
      {"Prohibited",
       [](auto& m) { m.set("CUDA_DOUBLE_COMPUTE_MODE", "2"); },
       {compute_prohibited},
       "device 0"},
      {"ExclusiveAndTaken",
       [](auto& m) {
         m.set("CUDA_DOUBLE_COMPUTE_MODE", "3");
         m.set("CUDA_DOUBLE_FAIL_IN", "cuCtxCreate:46");
         m.set("NVML_DOUBLE_PROCESSES", "1");
       },
       {exclusive_and_taken},
       "python3 (pid 5000000"},
      {"NoRoomForAContext",
       [](auto& m) { m.set("CUDA_DOUBLE_OTHERS_MIB", "81900"); },
       {memory_mostly_taken},
       "on device 0"},
      {"NoPtxCompiler",
       [](auto& m) { m.set("CUDA_DOUBLE_FAIL_IN", "cuModuleLoadData:221"); },
       {library_missing},
       "libnvidia-ptxjitcompiler"},
      {"Crash",
       [](auto& m) { m.set("CUDA_DOUBLE_CRASH_IN", "cuLaunchKernel"); },
       {driver_call_crashed},
       "cuLaunchKernel on device 0 ended in signal 11"},
  };
}

std::vector<Case> working_machines() {
  return {
      {"Server", [](auto&) {}},
      {"Sandbox", [](auto& m) { m.become_sandbox(); }},
      {"NothingVisible",
       [](auto& m) {
         m.remove_gpu();
         m.remove_nodes();
         m.remove("proc/driver");
       }},
      {"Wsl2", [](auto& m) { m.become_wsl2(); }},
      {"Jetson",
       [](auto& m) {
         m.write("etc/nv_tegra_release", "");
         m.remove_gpu();
         m.remove_nodes();
         m.refuse_nvml(9);
       }},
      {"ForwardCompatibility", [](auto& m) { m.install_library("compat/libcuda.so.590.44.01"); }},
      {"ExclusiveAndFree", [](auto& m) { m.set("CUDA_DOUBLE_COMPUTE_MODE", "3"); }},
      {"Mig",
       [](auto& m) {
         m.set("NVML_DOUBLE_MIG", "1");
         m.set("NVML_DOUBLE_MIG_INSTANCES", "2");
       }},
      {"FabricNotNeeded", [](auto& m) { m.set("NVML_DOUBLE_FABRIC_STATE", "1"); }},
  };
}

class BrokenMachine : public ::testing::TestWithParam<Case> {};

TEST_P(BrokenMachine, GivesTheFirstBrokenLinkBeforeTheFailure) {
  FakeMachine machine;
  GetParam().stage(machine);
  const auto result = machine.examine();
  EXPECT_FALSE(result.usable);
  EXPECT_EQ(kinds_of(result), GetParam().events) << all_seen(result);
  EXPECT_THAT(all_seen(result), HasSubstr(GetParam().seen));

  const Process& process = result.evidence.processes.at(0);
  EXPECT_FALSE(events_of(result).empty() && process.failures.empty());
  for (const Failure& failure : process.failures) {
    for (const Event& event : events_of(result))
      EXPECT_TRUE(event.time.is_known_before(failure.time));
  }
}

INSTANTIATE_TEST_SUITE_P(Host, BrokenMachine, ::testing::ValuesIn(broken_hosts()), name_of);
INSTANTIATE_TEST_SUITE_P(Access, BrokenMachine, ::testing::ValuesIn(broken_access()), name_of);
INSTANTIATE_TEST_SUITE_P(Start, BrokenMachine, ::testing::ValuesIn(broken_starts()), name_of);
INSTANTIATE_TEST_SUITE_P(Device, BrokenMachine, ::testing::ValuesIn(broken_devices()), name_of);

class WorkingMachine : public ::testing::TestWithParam<Case> {};

TEST_P(WorkingMachine, GivesNoEventAndFailsNoCheck) {
  FakeMachine machine;
  GetParam().stage(machine);
  const auto result = machine.examine();
  EXPECT_TRUE(result.usable);
  EXPECT_EQ(all_seen(result), "");
  EXPECT_THAT(result.evidence.processes.at(0).failures, IsEmpty());
  EXPECT_THAT(result.evidence.observations.comparisons, IsEmpty());
  for (const Check& check : result.evidence.machine->checks) {
    EXPECT_NE(check.status, CheckStatus::failed) << check.name << ": " << check.detail;
    EXPECT_NE(check.detail, "") << check.name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, WorkingMachine, ::testing::ValuesIn(working_machines()), name_of);

TEST(Chain, NamesANodeThatTheUserMayNotOpen) {
  if (geteuid() == 0) GTEST_SKIP() << "root may open any file";
  FakeMachine machine;
  std::filesystem::permissions(machine.path("dev/nvidia0"), std::filesystem::perms::owner_read);
  machine.refuse_cuda(100);
  machine.refuse_nvml(4);
  const auto result = machine.examine();
  EXPECT_THAT(kinds_of(result), ElementsAre(device_node_denied));
  EXPECT_THAT(all_seen(result), HasSubstr("/dev/nvidia0 (mode 400"));
}

TEST(Chain, WhatCannotBeReadIsUnknown) {
  FakeMachine machine;
  machine.become_sandbox();
  machine.refuse_nvml(18);
  const auto result = machine.examine();
  for (const char* name :
       {"PCI bus", "kernel module", "MIG", "Fabric Manager", "kernel log",
        "device 0: memory in use", "device 0: ECC", "device 0: clocks", "device 0: PCIe link"}) {
    EXPECT_EQ(check_named(result, name).status, CheckStatus::unknown) << name;
  }
  EXPECT_THAT(check_named(result, "device 0: ECC").detail, HasSubstr("version mismatch (18)"));
  EXPECT_EQ(result.evidence.devices.at(0).memory_free_bytes, 80 * gib - 512 * mib);
}

TEST(Chain, Wsl2HasAWatchdogAndNoBus) {
  const FakeMachine machine;
  machine.become_wsl2();
  const auto result = machine.examine();
  EXPECT_TRUE(result.evidence.devices.at(0).watchdog);
  for (const char* name : {"PCI bus", "kernel module", "container"}) {
    EXPECT_EQ(check_named(result, name).status, CheckStatus::not_applicable) << name;
  }
}

TEST(Chain, ComparesTheToolkitOnThePathWithTheDriver) {
  FakeMachine machine;
  machine.write("opt/env/bin/nvcc", "");
  machine.write("opt/env/targets/x86_64-linux/include/cuda.h", "#define CUDA_VERSION 13020\n");
  machine.set("PATH", "/opt/env/bin:/usr/bin");
  machine.set("CUDA_DOUBLE_VERSION", "12080");
  const auto result = machine.examine();
  ASSERT_THAT(kinds_of(result), ElementsAre(toolkit_newer_than_driver));
  const auto versions = events_of(result)[0].as<CudaVersions>();
  EXPECT_EQ(versions.toolkit, "13.2");
  EXPECT_EQ(versions.driver, "12.8");
}

}  // namespace
}  // namespace gpudoctor::testing
