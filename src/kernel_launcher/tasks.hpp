#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "single_kernel/task.hpp"

namespace gpudoctor::kernel_launcher {

/// Ends the program with this message and exit code.
struct Stop : std::runtime_error {
  Stop(int exit_code, const std::string& message) : std::runtime_error(message), code(exit_code) {}
  int code;
};

inline std::string contents_of(const std::string& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file).rdbuf();
  return bytes.str();
}

/// Needs NVRTC, and no GPU.
void compile(const single_kernel::CompileTask& task);

/// Runs the kernel, and reports its time and results as observations.
void launch(const single_kernel::LaunchTask& task);

}  // namespace gpudoctor::kernel_launcher
