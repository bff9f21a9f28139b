#include "kernel_launcher/kernel.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "model/units.hpp"
#include "single_kernel/element.hpp"

namespace gpudoctor::kernel_launcher {
namespace {

using Clock = std::chrono::steady_clock;

/// Checks the argument sizes with the driver, because a cubin holds no signature for a C kernel.
void check_arguments(const Gpu& gpu, CUfunction kernel, const single_kernel::LaunchTask& task) {
  std::vector<std::size_t> sizes;
  CUresult result = CUDA_SUCCESS;
  for (std::size_t offset = 0, size = 0;
       (result = gpu.kernel_parameter(kernel, sizes.size(), &offset, &size)) == CUDA_SUCCESS;)
    sizes.push_back(size);
  if (result != CUDA_ERROR_INVALID_VALUE) return;
  std::vector<std::size_t> given;
  given.reserve(task.arguments.size());
  for (const single_kernel::Argument& argument : task.arguments)
    given.push_back(argument.value ? single_kernel::element_named(argument.type)->bytes
                                   : sizeof(CUdeviceptr));
  if (given == sizes) return;
  throw Stop(single_kernel::exit_mistake,
             fmt::format("{} takes arguments of ({}) bytes, and is given ({})", task.symbol,
                         fmt::join(sizes, ", "), fmt::join(given, ", ")));
}

/// Opts in to all the shared memory that the device has. A kernel that needs more then fails at the
/// launch, and not here.
void opt_in_to_shared_memory(const Gpu& gpu, CUfunction kernel, CUdevice device) {
  int most = 0;
  int taken = 0;
  gpu.require(gpu.device_attribute, &most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
              device);
  gpu.require(gpu.kernel_attribute, &taken, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel);
  gpu.require(gpu.set_kernel_attribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              most - taken);
}

/// Ends the process before the watchdog would, because a user's kernel cannot be timed at a smaller
/// size.
void stop_before_watchdog(const Gpu& gpu, CUevent end) {
  const char* limit = std::getenv("GPUDOCTOR_KERNEL_LIMIT_MS");
  if (limit == nullptr) return;
  const std::chrono::duration<double, std::milli> allowed(parse_number(limit));
  for (const auto start = Clock::now(); gpu.query_event(end) == CUDA_ERROR_NOT_READY;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (Clock::now() - start < allowed) continue;
    fmt::print(stderr,
               "the kernel was stopped after {}, so as not to trip the watchdog; use a "
               "smaller size, or --force\n",
               format_ms(allowed.count()));
    std::_Exit(
        single_kernel::exit_cannot_run);  // the driver's exit handler would wait for the kernel
  }
}

}  // namespace

Kernel::Kernel(const Gpu& gpu, CUdevice device, const single_kernel::LaunchTask& task)
    : gpu_(gpu), device_(device), task_(task), image_(contents_of(task.image_file)) {
  load();
  if (!task.matches_signature) check_arguments(gpu, function_, task);
  gpu.require(gpu.create_event, &start_, 0U);
  gpu.require(gpu.create_event, &end_, 0U);
}

void Kernel::load() {
  gpu_.require(gpu_.load_module, &module_, image_.c_str());
  gpu_.require(gpu_.find_kernel, &function_, module_, task_.symbol.c_str());
  if (task_.opt_in) opt_in_to_shared_memory(gpu_, function_, device_);
}

void Kernel::reset_variables() {
  // A cubin names a section for them, and PTX declares each of them as global.
  if (image_.find(".nv.global") == std::string::npos &&
      image_.find(".global .") == std::string::npos)
    return;
  gpu_.require(gpu_.unload_module, module_);
  load();
}

double Kernel::launch_ms(std::vector<std::uint64_t>& arguments) const {
  std::vector<void*> addresses;
  addresses.reserve(arguments.size());
  for (std::uint64_t& word : arguments) addresses.push_back(&word);
  const auto narrow = [](std::uint64_t value) { return static_cast<unsigned>(value); };
  const auto& [grid_x, grid_y, grid_z] = task_.grid;
  const auto& [block_x, block_y, block_z] = task_.block;
  gpu_.require(gpu_.record_event, start_, nullptr);
  gpu_.require(gpu_.launch, function_, narrow(grid_x), narrow(grid_y), narrow(grid_z),
               narrow(block_x), narrow(block_y), narrow(block_z), narrow(task_.shared_bytes),
               nullptr, addresses.data(), nullptr);
  gpu_.require(gpu_.record_event, end_, nullptr);
  stop_before_watchdog(gpu_, end_);
  gpu_.require(gpu_.synchronize);
  float ms = 0;
  gpu_.require(gpu_.elapsed_ms, &ms, start_, end_);
  return ms;
}

}  // namespace gpudoctor::kernel_launcher
