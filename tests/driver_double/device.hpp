#pragma once

#include <array>

#include "call.hpp"

namespace gpudoctor::driver_double {

using Dim3 = std::array<unsigned, 3>;

constexpr Dim3 max_grid{2147483647, 65535, 65535};
constexpr Dim3 max_block{1024, 1024, 64};
constexpr int max_threads = 1024;
constexpr int max_registers = 65536;
constexpr int default_shared_bytes = 48 * 1024;
constexpr int max_shared_bytes = 227 * 1024;
constexpr int multiprocessors = 132;

struct Device {
  int physical_index = 0;
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;
  std::size_t graph_bytes = 0;
  CUcontext primary = nullptr;
  int primary_users = 0;

  void take(std::size_t bytes) {
    require(bytes <= free_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    free_bytes -= bytes;
  }
};

Device& device_at(CUdevice ordinal);

}  // namespace gpudoctor::driver_double
