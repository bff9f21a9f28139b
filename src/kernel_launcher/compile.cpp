#include <fmt/format.h>

#include <algorithm>

#include "kernel_launcher/compilers.hpp"
#include "model/text.hpp"

namespace gpudoctor::kernel_launcher {
namespace {

using single_kernel::CompileTask;

constexpr int hopper = 90;
constexpr int blackwell = 100;

/// Prefers machine code, which an older driver can also load. Uses PTX only if the GPU is newer
/// than NVRTC.
std::string target_for(int wanted) {
  const std::vector<int> known = known_architectures();
  const auto above = std::ranges::upper_bound(known, wanted);
  if (above == known.begin()) {
    throw Stop(single_kernel::exit_cannot_run,
               fmt::format("the NVRTC in {} cannot compile for sm_{}; use CUDA 12's NVRTC",
                           toolkit_folder().string(), wanted));
  }
  if (above[-1] != wanted) return fmt::format("-arch=compute_{}", above[-1]);
  // Only the "a" target has all of a GPU's instructions, such as wgmma. It runs on no other GPU.
  return fmt::format("-arch=sm_{}{}", wanted, wanted >= hopper ? "a" : "");
}

/// The targets to try in turn. An empty one leaves the choice to the options or to the compiler.
std::vector<std::string> targets_for(const CompileTask& task) {
  const bool has_target = std::ranges::any_of(task.options, [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  });
  if (has_target) return {""};
  if (task.architecture != 0) return {target_for(task.architecture)};
  // With no GPU to compile for, a kernel is a mistake only if no generation takes it.
  std::vector<std::string> targets{""};
  for (const int generation : {hopper, blackwell}) {
    if (std::ranges::binary_search(known_architectures(), generation))
      targets.push_back(target_for(generation));
  }
  return targets;
}

Compilation compile_for(CompileTask task, const std::string& target) {
  if (!target.empty()) task.options.push_back(target);
  task.options.push_back("-I" + task.folder);
  Compilation quick = compile_with_nvrtc(task);
  if (quick.errors.empty()) return quick;
  const std::optional<Compilation> full = compile_with_nvcc(task);
  // NVRTC's errors about host code would hide the real mistake.
  if (full && (full->errors.empty() || full->errors.find(task.shown_name) != std::string::npos ||
               full->errors.starts_with("error: ")))
    return *full;
  const std::string why_not =
      full ? "nvcc failed too:\n" + full->errors
           : "there is no nvcc on PATH. If the file has host code, install "
             "the CUDA toolkit's nvcc, or move the kernel to a file of its own.\n";
  return {.errors = fmt::format("NVRTC takes only device code, and {}NVRTC says:\n{}", why_not,
                                quick.errors)};
}

}  // namespace

void compile(const CompileTask& task) {
  std::string first_errors;
  for (const std::string& target : targets_for(task)) {
    const Compilation result = compile_for(task, target);
    if (first_errors.empty()) first_errors = result.errors;
    if (!result.errors.empty()) continue;
    const std::string instance = demangle(result.type_symbol);
    const std::size_t start = instance.find('<') + 1;
    const single_kernel::Compiled compiled{
        result.symbol, instance.substr(start, instance.rfind('>') - start), result.ptx};
    std::ofstream(task.image_file) << (result.cubin.empty() ? result.ptx : result.cubin);
    std::ofstream(task.result_file) << dump_json(compiled);
    return;
  }
  throw Stop(single_kernel::exit_mistake, first_errors);
}

}  // namespace gpudoctor::kernel_launcher
