#include "fake_machine.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "nvml_double/nvml_double.hpp"

namespace gpudoctor::testing {
namespace {

namespace fs = std::filesystem;

std::string in_slot(const std::string& name) {
  return "sys/devices/pci0000:00/0000:00:01.0/" + name;
}

}  // namespace

FakeMachine::FakeMachine() {
  write(in_slot("0000:01:00.0/vendor"), "0x10de\n");
  write(in_slot("0000:01:00.0/class"), "0x030200\n");
  write("sys/bus/pci/devices/0000:00:02.0/vendor", "0x8086\n");
  write("sys/bus/pci/devices/0000:00:02.0/class", "0x030000\n");
  fs::create_symlink(path(in_slot("0000:01:00.0")), path("sys/bus/pci/devices/0000:01:00.0"));
  set_slot_width(16);
  bind_gpu_to("nvidia");
  write("proc/modules", "");
  write("proc/sys/kernel/osrelease", "6.8.0-45-generic\n");
  write("proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\n");
  for (const char* node : {"dev/nvidiactl", "dev/nvidia0", "dev/nvidia-uvm"}) write(node, "");
  write("usr/local/cuda/include/cuda.h", "#define CUDA_VERSION 13000\n");
  // Nearly every machine with the driver logs this, and loads the module all the same.
  log("nvidia: module verification failed: signature and/or required key missing");
  for (const auto& [variable, value] : with_both_doubles()) set(variable, value);
}

FakeMachine::~FakeMachine() {
  for (const auto& [variable, value] : saved_) {
    if (value) {
      setenv(variable.c_str(), value->c_str(), 1);
    } else {
      unsetenv(variable.c_str());
    }
  }
}

void FakeMachine::set(const std::string& variable, const std::string& value) {
  const char* before = std::getenv(variable.c_str());
  saved_.emplace(variable, before != nullptr ? std::optional<std::string>(before) : std::nullopt);
  setenv(variable.c_str(), value.c_str(), 1);
}

void FakeMachine::write(const std::string& path, const std::string& text) const {
  root_.write(path, text);
}

void FakeMachine::remove(const std::string& path) const { fs::remove_all(root_ / path); }

void FakeMachine::log(const std::string& line, std::chrono::seconds age) const {
  const auto when = std::chrono::steady_clock::now().time_since_epoch() - age;
  std::ofstream(path("dev/kmsg"), std::ios::app)
      << fmt::format("4,1,{},-;{}\n", when / std::chrono::microseconds(1), line);
}

void FakeMachine::set_slot_width(int lanes) const {
  write(in_slot("max_link_width"), fmt::format("{}\n", lanes));
}

void FakeMachine::bind_gpu_to(const std::string& driver) const {
  remove(in_slot("0000:01:00.0/driver"));
  if (driver.empty()) return;
  fs::create_directories(path("sys/bus/pci/drivers/" + driver));
  fs::create_symlink(path("sys/bus/pci/drivers/" + driver), path(in_slot("0000:01:00.0/driver")));
}

void FakeMachine::install_library(const std::string& path) {
  const fs::path file = root_.write(path, read_file(DRIVER_DOUBLE_DIR "/libcuda.so.1"));
  fs::create_symlink(file.filename(), file.parent_path() / "libcuda.so.1");
  set("LD_LIBRARY_PATH", file.parent_path().string() + ":" NVML_DOUBLE_DIR);
}

void FakeMachine::remove_libraries() {
  // The loader stops at a file that it cannot read, and so never reaches a real driver.
  write("empty/libcuda.so.1", "");
  write("empty/libnvidia-ml.so.1", "");
  set("LD_LIBRARY_PATH", path("empty"));
}

void FakeMachine::remove_gpu() const { remove("sys/bus/pci/devices/0000:01:00.0"); }

void FakeMachine::remove_nodes() const {
  for (const char* node : {"dev/nvidiactl", "dev/nvidia0", "dev/nvidia-uvm"}) remove(node);
}

void FakeMachine::unload_module() {
  remove("proc/driver");
  remove_nodes();
  bind_gpu_to("");
  refuse_cuda(100);
  refuse_nvml(9);
}

void FakeMachine::refuse_cuda(int code) { set("CUDA_DOUBLE_INIT_ERROR", std::to_string(code)); }

void FakeMachine::refuse_nvml(int code) {
  set("NVML_DOUBLE_FAIL_IN", fmt::format("nvmlInit:{}", code));
}

void FakeMachine::become_sandbox() const {
  for (const char* part : {"sys", "proc", "dev/kmsg"}) remove(part);
  write(".dockerenv", "");
}

void FakeMachine::become_wsl2() const {
  remove_gpu();
  remove_nodes();
  remove("proc/driver");
  write("proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n");
  write("run/systemd/container", "wsl\n");
  write("dev/dxg", "");
}

probe::Result FakeMachine::examine(probe::Options options) const {
  options.system_root = root_.path();
  return probe::examine(options);
}

const std::vector<Event>& events_of(const probe::Result& result) {
  return result.evidence.machine->events;
}

std::vector<EventKind> kinds_of(const probe::Result& result) {
  std::vector<EventKind> kinds;
  for (const Event& event : events_of(result)) kinds.push_back(event.kind);
  return kinds;
}

Check check_named(const probe::Result& result, const std::string& name) {
  for (const Check& check : result.evidence.machine.value().checks) {
    if (check.name == name) return check;
  }
  throw std::out_of_range("no check is named " + name);
}

std::string all_seen(const probe::Result& result) {
  std::string text;
  for (const Event& event : events_of(result)) text += event.seen + "\n";
  return text;
}

}  // namespace gpudoctor::testing
