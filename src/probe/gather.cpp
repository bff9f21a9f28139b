#include "probe/gather.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "model/usage_error.hpp"
#include "probe/worker_process.hpp"

namespace gpudoctor::probe {
namespace {

std::vector<worker::CudaDevice> choose_devices(const WorkerResults& cuda,
                                               std::optional<int> chosen) {
  const int count = cuda.device_count;
  if (chosen && count > 0 && (*chosen < 0 || *chosen >= count)) {
    throw UsageError(fmt::format("there is no device {}; CUDA sees {}", *chosen,
                                 count == 1 ? "only device 0" : fmt::format("0 to {}", count - 1)));
  }
  auto devices = cuda.devices;
  std::erase_if(devices, [&](const auto& gpu) { return chosen && gpu.device.index != *chosen; });
  return devices;
}

}  // namespace

Readings gather_readings(const Options& options) {
  Readings readings{.bench = options.bench};
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) readings.visible_devices = list;

  // The two start side by side. Contexts come only once NVML has said who uses each GPU: in a
  // container its process numbers may be the host's, so ours could not be told apart afterwards.
  WorkerProcess cuda("cuda");
  WorkerProcess nvml("nvml");
  const bool nvml_alive = nvml.finish_stage(options.deadline);
  const auto& driver_failure = nvml.results().driver_failure;
  const bool waited = driver_failure && driver_failure->kind == EventKind::driver_call_hung;
  // If NVML used up the deadline, the CUDA worker has already had as much time.
  cuda.finish_stage(waited ? options.deadline / 4 : options.deadline);

  readings.devices = choose_devices(cuda.results(), options.device);
  worker::Request request{
      .bench = options.bench,
      .sample_under_load = options.bench && nvml_alive && nvml.results().nvml.started,
      .measure_context = options.measure_context};
  for (const auto& gpu : readings.devices) request.devices.push_back(gpu.device.index);
  cuda.send(request);
  nvml.send({});

  // Read the system only now, because starting CUDA may load the module and create its nodes.
  readings.system = read_system(options.system_root);
  readings.log = read_kernel_log(options.system_root);

  cuda.finish_stage(options.deadline);
  nvml.finish_stage(options.deadline);
  readings.cuda = cuda.results();
  readings.nvml = nvml.results();
  if (!readings.cuda.error.empty())
    throw std::runtime_error("cannot probe: " + readings.cuda.error);
  for (auto& use : readings.nvml.uses) {
    std::erase_if(use.processes,
                  [&](const GpuProcess& gpu_process) { return gpu_process.pid == cuda.pid(); });
  }
  // A device that failed to describe itself is of no concern when another was chosen.
  std::erase_if(readings.cuda.failures, [&](const worker::FailedCall& failed) {
    return options.device && failed.device && failed.device != options.device;
  });
  return readings;
}

}  // namespace gpudoctor::probe
