#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "model/origin.hpp"
#include "scenario/scenario.hpp"
#include "single_kernel/signature.hpp"

namespace gpudoctor::scenario {

/// A .cu file's text, PTX or a cubin, and the kernels in it.
struct KernelFile {
  std::string bytes;
  bool needs_compiling = false;
  std::vector<single_kernel::Signature> kernels;
};

/// Throws UsageError.
KernelFile read_kernel_file(const std::filesystem::path& path);

struct BuiltKernel {
  std::string image;  ///< for the driver to load
  single_kernel::Signature signature;
  Site site;
  std::string lack;                  ///< why this machine cannot compile it, if so
  std::string ptx;                   ///< empty for a cubin
  bool host_sets_variables = false;  ///< with cudaMemcpyToSymbol, in code that we do not run
};

/// Compiles or reads the single kernels of one scenario, and keeps each for the next point.
class KernelCompiler {
 public:
  /// With no device, it compiles only to find mistakes.
  explicit KernelCompiler(const Device* device);

  /// Throws UsageError, with the compiler's own text where there is any.
  std::shared_ptr<const BuiltKernel> build(const Scenario& scenario, const Kernel& kernel,
                                           const Values& values);

 private:
  int architecture_;
  std::map<std::vector<std::string>, std::shared_ptr<const BuiltKernel>> built_;
};

}  // namespace gpudoctor::scenario
