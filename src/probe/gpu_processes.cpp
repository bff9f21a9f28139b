#include "probe/gpu_processes.hpp"

#include "probe/health.hpp"
#include "probe/worker_process.hpp"

namespace gpudoctor::probe {

std::vector<DeviceHealth> memory_in_use() {
  WorkerProcess nvml("nvml");
  // Callers want this as an extra, so a sick driver is not worth a long wait.
  nvml.finish_stage(std::chrono::seconds(10));
  std::vector<DeviceHealth> all;
  for (const auto& use : nvml.results().uses) all.push_back(health_from(use));
  return all;
}

}  // namespace gpudoctor::probe
