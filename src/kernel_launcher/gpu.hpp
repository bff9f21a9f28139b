#pragma once

#include "driver/cuda.hpp"
#include "kernel_launcher/tasks.hpp"

namespace gpudoctor::kernel_launcher {

struct Gpu : driver::Cuda {
  /// Stops the program if the call fails. The recorder has already recorded the details.
  template <typename Function, typename... Arguments>
  void require(const Function& function, Arguments... arguments) const {
    const CUresult result = function(arguments...);
    if (result != CUDA_SUCCESS) throw Stop(1, function.name() + " failed: " + error_name(result));
  }
};

}  // namespace gpudoctor::kernel_launcher
