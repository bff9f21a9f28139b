#include "recorder/profile.hpp"

#include "channel/libraries.hpp"
#include "recorder/call_stack.hpp"

namespace gpudoctor::recorder {
namespace {

/// A library picks its kernel for the real card, and would pick another on the simulated one.
bool comes_from_a_library(const channel::Launch& launch) {
  return any_module(launch.stack, [](const char* path) {
    const channel::Library* library = library_at(channel::nvidia_libraries, path);
    return library != nullptr && !library->name.empty();
  });
}

CUresult check(const channel::Geometry& geometry, const channel::Resources& resources) {
  const channel::Settings& limit = session.settings;
  const auto& [grid, block, dynamic_bytes] = geometry;
  if (grid[0] > limit.grid_x || grid[1] > limit.grid_y || grid[2] > limit.grid_z ||
      block[0] > limit.block_x || block[1] > limit.block_y || block[2] > limit.block_z)
    return CUDA_ERROR_INVALID_VALUE;
  const std::uint64_t threads = std::uint64_t{block[0]} * block[1] * block[2];
  if (threads > limit.threads ||
      std::uint64_t{dynamic_bytes} + resources.static_shared_bytes > limit.shared_bytes)
    return CUDA_ERROR_INVALID_VALUE;
  return threads * resources.registers > limit.registers ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                                         : CUDA_SUCCESS;
}

}  // namespace

CUresult ask_profile(const channel::Launch& launch, channel::Resources& resources) {
  const CUresult answer = check(launch.geometry, resources);
  if (ok(answer) || comes_from_a_library(launch)) return CUDA_SUCCESS;
  constexpr std::uint64_t warp = 32;
  const std::uint64_t fitting =
      session.settings.registers / std::max(resources.registers, 1U) / warp * warp;
  resources.max_threads = static_cast<std::uint32_t>(
      std::min({std::uint64_t{resources.max_threads}, session.settings.threads, fitting}));
  return answer;
}

}  // namespace gpudoctor::recorder
