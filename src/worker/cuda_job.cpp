#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <thread>
#include <vector>

#include "worker/bandwidth.hpp"
#include "worker/context.hpp"
#include "worker/jobs.hpp"
#include "worker/self_test.hpp"

namespace gpudoctor::worker {
namespace {

CudaLibrary describe_library(const CudaCalls& cuda) {
  CudaLibrary library{.path = cuda.api.library.path(), .error = cuda.api.library.error()};
  if (!cuda.api.library) return library;
  std::error_code unresolved;
  library.real_path = std::filesystem::canonical(library.path, unresolved);
  if (cuda.attempt(cuda.api.version, &library.cuda_version) != CUDA_SUCCESS) {
    library.cuda_version = 0;
  }
  return library;
}

DeviceLimits limits_of(const CudaCalls& cuda) {
  const auto get = [&](CUdevice_attribute which) -> std::uint64_t { return cuda.attribute(which); };
  return {
      .max_grid = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .max_block = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                    get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .shared_bytes_per_block_opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .registers_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)};
}

std::string compute_mode_of(const CudaCalls& cuda) {
  const int mode = cuda.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  if (mode == CU_COMPUTEMODE_DEFAULT) return "default";
  return mode == CU_COMPUTEMODE_PROHIBITED ? "prohibited" : "exclusive-process";
}

std::optional<double> memory_peak_gb_per_s(const CudaCalls& cuda) {
  const double kilohertz = cuda.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  const double bus_bytes = cuda.attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8.0;
  const double peak = 2 * kilohertz * bus_bytes / 1e6;  // two transfers a cycle
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

CudaDevice describe_device(const CudaCalls& cuda) {
  std::array<char, 256> name{};
  cuda.require(cuda.api.device_name, name.data(), static_cast<int>(name.size() - 1), cuda.handle());
  std::size_t total_bytes = 0;
  cuda.require(cuda.api.device_memory, &total_bytes, cuda.handle());
  const Device device{.index = *cuda.device,
                      .name = name.data(),
                      .uuid = cuda.uuid(),
                      .compute_capability = fmt::format(
                          "{}.{}", cuda.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                          cuda.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
                      .memory_total_bytes = total_bytes,
                      .multiprocessors = static_cast<std::uint64_t>(
                          cuda.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
                      .limits = limits_of(cuda),
                      .watchdog = cuda.attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
                      .integrated = cuda.attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
                      .compute_mode = compute_mode_of(cuda)};
  return {.device = device,
          .pci_address =
              fmt::format("{:04x}:{:02x}:{:02x}", cuda.attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                          cuda.attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                          cuda.attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)),
          .memory_peak_gb_per_s = memory_peak_gb_per_s(cuda)};
}

void start(const CudaCalls& cuda) {
  cuda.require(cuda.api.init, 0U);
  int count = 0;
  cuda.require(cuda.api.device_count, &count);
  cuda.parent.tell({.device_count = count});
  for (int index = 0; index < count; ++index) {
    const CudaCalls device = cuda.on(index);
    device.report_failure_of([&] { cuda.parent.tell({.device = describe_device(device)}); });
  }
}

void try_device(const CudaCalls& cuda, const Request& request, const NvmlReader* nvml) {
  const Context context(cuda);
  cuda.parent.tell({.self_test = run_self_test(cuda)});
  if (request.measure_context && cuda.device == request.devices.front()) {
    cuda.parent.tell({.context_bytes = measure_context(cuda)});
  }
  if (request.bench) {
    // Devices may share a link to the host, so they are measured one at a time.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    report_bandwidth(cuda, nvml);
  }
}

void try_devices(const CudaCalls& cuda, const Request& request) {
  std::optional<NvmlReader> nvml;
  if (request.sample_under_load) nvml.emplace(cuda.parent);
  std::vector<std::jthread> threads;
  threads.reserve(request.devices.size());
  for (const int index : request.devices) {
    threads.emplace_back([&, device = cuda.on(index)] {
      device.report_failure_of([&] { try_device(device, request, nvml ? &*nvml : nullptr); });
    });
  }
}

}  // namespace

void run_cuda_job(const Parent& parent) {
  const auto api = parent.announce("dlopen(libcuda.so.1)", {}, [] { return driver::Cuda(); });
  const CudaCalls cuda{parent, api};
  parent.tell({.library = describe_library(cuda)});
  if (api.library) cuda.report_failure_of([&] { start(cuda); });
  parent.end_stage();

  if (const auto request = parent.next_request()) try_devices(cuda, *request);
  parent.end_stage();
}

}  // namespace gpudoctor::worker
