#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/error_codes.hpp"
#include "probe/kernel_log.hpp"
#include "probe/system.hpp"
#include "probe/worker_results.hpp"

namespace gpudoctor::probe {

/// The first element whose member has this value, or null.
template <typename T, typename Value, typename Member>
const T* find_by(const std::vector<T>& all, const Value& value, Member member) {
  const auto found = std::ranges::find(all, value, member);
  return found == all.end() ? nullptr : &*found;
}

/// Everything that the probe read from the system and the driver. The checks work from this.
struct Readings {
  System system;
  KernelLog log;
  std::optional<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES
  WorkerResults cuda;
  WorkerResults nvml;
  std::vector<worker::CudaDevice> devices;  ///< those that were examined
  bool bench = false;

  [[nodiscard]] bool cuda_started() const { return cuda.device_count > 0; }
  [[nodiscard]] bool library_missing() const { return cuda.library && cuda.library->path.empty(); }
  /// The call that failed on this device or, given none, while CUDA was starting.
  [[nodiscard]] const Failure* failure_on(std::optional<int> device) const;
  /// 0 where no call failed while CUDA was starting.
  [[nodiscard]] int start_error() const;
  /// Something has got an answer from the kernel module, whatever the system's files say.
  [[nodiscard]] bool module_answered() const;
  /// CUDA refused to start because the NVLink fabric is not ready.
  [[nodiscard]] bool waits_for_fabric() const {
    return start_error() == code::system_not_ready || start_error() == code::fabric_not_ready;
  }
  [[nodiscard]] bool kernel_ran_correctly(int device) const;

  [[nodiscard]] const worker::GpuUse* use_of(const Device& device) const;
  /// Under load, where that was measured.
  [[nodiscard]] const worker::GpuCondition* condition_of(const Device& device) const;
  /// The kernel module's version; empty where unknown.
  [[nodiscard]] std::string module_version() const;
  [[nodiscard]] std::string library_version() const;
  /// Why NVML says nothing of a GPU.
  [[nodiscard]] std::string why_no_nvml() const;
};

/// "13.0" for 13000.
std::string format_cuda_version(int version);

/// "python (pid 7, 3 GiB), Xorg (pid 9)", the largest first.
std::string list_processes(std::vector<GpuProcess> processes);

}  // namespace gpudoctor::probe
