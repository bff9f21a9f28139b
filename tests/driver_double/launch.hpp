#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "context.hpp"
#include "device.hpp"

namespace gpudoctor::driver_double {

struct Launch;

/// A host function that plays a kernel.
struct Behaviour {
  std::string_view word;
  std::vector<std::size_t> parameter_bytes;
  CUresult (*run)(const Launch&) = nullptr;
  int registers = 32;

  [[nodiscard]] int thread_limit() const;
  [[nodiscard]] std::size_t offset_of(std::size_t parameter) const;
};

const Behaviour& behaviour_of(std::string_view kernel_name);

}  // namespace gpudoctor::driver_double

struct CUfunc_st {
  std::string name;
  const gpudoctor::driver_double::Behaviour* behaviour = nullptr;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  int max_dynamic_shared_bytes = gpudoctor::driver_double::default_shared_bytes;
};

namespace gpudoctor::driver_double {

using Function = CUfunc_st;

/// Launches take a CUfunction or a CUkernel.
Function& function_to_launch(CUfunction handle);

struct Launch {
  CUDA_KERNEL_NODE_PARAMS_v2 parameters{};  ///< its kernelParams point into `arguments`
  std::vector<std::uint64_t> arguments;
  std::vector<void*> argument_addresses;
  bool overlaps_previous = false;

  [[nodiscard]] CUresult run() const { return parameters.func->behaviour->run(*this); }
  [[nodiscard]] const Context& context() const { return *parameters.ctx; }

  template <class Type>
  [[nodiscard]] Type argument(std::size_t index) const {
    Type value;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an argument may be a handle
    std::memcpy(&value, &arguments.at(index), sizeof(Type));
    return value;
  }
};

/// Checks the launch against the limits and copies its arguments.
std::shared_ptr<Launch> prepare_launch(const CUDA_KERNEL_NODE_PARAMS_v2& parameters);

}  // namespace gpudoctor::driver_double
