#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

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
  std::string lack;  ///< why this machine cannot compile it, if so
};

/// Makes one scenario's single kernels ready to load, each once.
class KernelCompiler {
 public:
  /// 90 is sm_90, and 0 any.
  explicit KernelCompiler(int architecture) : architecture_(architecture) {}

  /// Throws UsageError, with the compiler's own text where there is any.
  std::shared_ptr<const BuiltKernel> build(const Scenario& scenario, const Kernel& kernel,
                                           const Values& values);

 private:
  int architecture_;
  std::map<std::vector<std::string>, std::shared_ptr<const BuiltKernel>> built_;
};

}  // namespace gpudoctor::scenario
