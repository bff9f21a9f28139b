#include "probe/readings.hpp"

#include <fmt/format.h>

#include <functional>

#include "model/units.hpp"

namespace gpudoctor::probe {

const Failure* Readings::failure_on(std::optional<int> device) const {
  const auto* failed = find_by(cuda.failures, device, &worker::FailedCall::device);
  return failed != nullptr ? &failed->failure : nullptr;
}

int Readings::start_error() const {
  const Failure* failure = failure_on(std::nullopt);
  return failure != nullptr ? failure->code : 0;
}

bool Readings::module_answered() const {
  const int code = start_error();
  return cuda_started() || nvml.nvml.gpus > 0 || waits_for_fabric() ||
         code == code::system_driver_mismatch || code == code::compat_not_supported_on_device;
}

bool Readings::kernel_ran_correctly(int device) const {
  const auto* self_test = find_by(cuda.self_tests, device, &worker::SelfTest::device);
  return self_test != nullptr && self_test->result.mismatches == 0;
}

const worker::GpuUse* Readings::use_of(const Device& device) const {
  return find_by(nvml.uses, device.uuid, &worker::GpuUse::uuid);
}

const worker::GpuCondition* Readings::condition_of(const Device& device) const {
  const auto* loaded = find_by(cuda.conditions, device.uuid, &worker::GpuCondition::uuid);
  return loaded != nullptr ? loaded
                           : find_by(nvml.conditions, device.uuid, &worker::GpuCondition::uuid);
}

std::string Readings::module_version() const {
  return system.module_version.empty() ? nvml.nvml.driver_version : system.module_version;
}

std::string Readings::library_version() const {
  if (!cuda.library) return {};
  const std::string name = std::filesystem::path(cuda.library->real_path).filename();
  constexpr std::string_view prefix = "libcuda.so.";
  return name.starts_with(prefix) ? driver_version_in(name.substr(prefix.size())) : "";
}

std::string Readings::why_no_nvml() const {
  if (nvml.driver_failure) return nvml.driver_failure->seen;
  if (!nvml.error.empty()) return nvml.error;
  return nvml.nvml.started ? "NVML does not say" : nvml.nvml.error;
}

std::string format_cuda_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string list_processes(std::vector<GpuProcess> processes) {
  constexpr std::size_t most_named = 4;
  std::ranges::sort(processes, std::greater{}, &GpuProcess::bytes);
  std::vector<std::string> names;
  for (const auto& gpu_process : processes) {
    if (names.size() == most_named) {
      names.push_back(fmt::format("and {} more", processes.size() - most_named));
      break;
    }
    names.push_back(fmt::format(
        "{} (pid {}{})", gpu_process.name.empty() ? "a process" : gpu_process.name, gpu_process.pid,
        gpu_process.bytes ? ", " + format_bytes(*gpu_process.bytes) : ""));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace gpudoctor::probe
