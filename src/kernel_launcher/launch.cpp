#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "kernel_launcher/buffer.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::kernel_launcher {
namespace {

using Clock = std::chrono::steady_clock;

CUfunction load_kernel(const Gpu& gpu, const single_kernel::LaunchTask& task) {
  std::ostringstream image;
  image << std::ifstream(task.image_file).rdbuf();
  CUmodule module = nullptr;
  gpu.require(gpu.load_module, &module, image.str().c_str());
  CUfunction kernel = nullptr;
  gpu.require(gpu.find_kernel, &kernel, module, task.symbol.c_str());
  return kernel;
}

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

double timed_launch(const Gpu& gpu, CUfunction kernel, const single_kernel::LaunchTask& task,
                    std::vector<std::uint64_t>& words) {
  std::vector<void*> addresses;
  addresses.reserve(words.size());
  for (std::uint64_t& word : words) addresses.push_back(&word);
  CUevent start = nullptr;
  CUevent end = nullptr;
  gpu.require(gpu.create_event, &start, 0U);
  gpu.require(gpu.create_event, &end, 0U);
  const auto narrow = [](std::uint64_t value) { return static_cast<unsigned>(value); };
  const auto& [grid_x, grid_y, grid_z] = task.grid;
  const auto& [block_x, block_y, block_z] = task.block;
  gpu.require(gpu.record_event, start, nullptr);
  gpu.require(gpu.launch, kernel, narrow(grid_x), narrow(grid_y), narrow(grid_z), narrow(block_x),
              narrow(block_y), narrow(block_z), narrow(task.shared_bytes), nullptr,
              addresses.data(), nullptr);
  gpu.require(gpu.record_event, end, nullptr);
  stop_before_watchdog(gpu, end);
  gpu.require(gpu.synchronize);
  float ms = 0;
  gpu.require(gpu.elapsed_ms, &ms, start, end);
  return ms;
}

}  // namespace

void launch(const single_kernel::LaunchTask& task) {
  const Gpu gpu;
  CUdevice device = 0;
  CUcontext context = nullptr;
  gpu.require(gpu.init, 0U);
  gpu.require(gpu.device, &device, 0);
  gpu.require(gpu.create_context, &context, 0U, device);
  CUfunction kernel = load_kernel(gpu, task);
  if (!task.matches_signature) check_arguments(gpu, kernel, task);
  if (task.opt_in) opt_in_to_shared_memory(gpu, kernel, device);

  std::vector<Buffer> buffers;
  std::vector<std::uint64_t> words;
  for (const single_kernel::Argument& argument : task.arguments) {
    std::uint64_t& word = words.emplace_back();
    if (argument.value) {
      single_kernel::element_named(argument.type)->store(&word, *argument.value);
    } else {
      word = buffers.emplace_back(gpu, task, argument).address();
    }
  }

  for (const unsigned char poison : {Buffer::first_poison, Buffer::second_poison}) {
    for (const Buffer& buffer : buffers) buffer.fill(poison);
    const double ms = timed_launch(gpu, kernel, task, words);
    if (poison == Buffer::first_poison)
      observe(Timing{.kernel = std::string(bare_name(demangle(task.symbol))), .ms = ms});
    if (task.launch_only) return;
    bool any_unwritten = false;
    for (Buffer& buffer : buffers) any_unwritten = buffer.find_unwritten(poison) || any_unwritten;
    if (!any_unwritten) break;
  }
  for (const Buffer& buffer : buffers) buffer.report();
}

}  // namespace gpudoctor::kernel_launcher
