#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kernel_launcher/tasks.hpp"

// NVRTC is quick and needs no host compiler, but takes device code alone. nvcc takes the rest.

namespace gpudoctor::kernel_launcher {

/// The mangled name of an instance of this template holds a kernel's type. That works even for an
/// extern "C" kernel, whose own name does not.
inline constexpr const char* type_template =
    "\ntemplate <class> __global__ void gpudoctor_type() {}\n";

struct Compilation {
  std::string errors;  ///< empty if it succeeded
  std::string symbol;
  std::string type_symbol;
  std::string ptx;
  std::string cubin;  ///< empty for a target that is PTX
};

// The next three throw Stop if this machine lacks NVRTC.

/// In ascending order. 90 is sm_90.
std::vector<int> known_architectures();
/// The folder of the toolkit that NVRTC belongs to.
std::filesystem::path toolkit_folder();
Compilation compile_with_nvrtc(const single_kernel::CompileTask& task);

/// Returns nothing if this machine lacks nvcc.
std::optional<Compilation> compile_with_nvcc(const single_kernel::CompileTask& task);

}  // namespace gpudoctor::kernel_launcher
