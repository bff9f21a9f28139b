#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"
#include "diagnosis/weight.hpp"

namespace gpudoctor::diagnosis {

namespace {

constexpr const char* summary = "the program holds no code for this GPU";
constexpr const char* fix =
    "Build for this GPU (nvcc -arch=native, or its number in CMAKE_CUDA_ARCHITECTURES), or "
    "install a build of the framework that supports it.";

void report_statement(ProcessScope& scope) {
  const bool stated = report_events(
      scope, {{EventKind::no_code_for_gpu,
               {"this toolkit cannot compile for the architecture that was asked for",
                "Use a newer toolkit for a new GPU and an older one for an old GPU, or "
                "ask only for what `nvcc --list-gpu-arch` prints."},
               "compiler"},
              {EventKind::no_code_for_gpu,
               {"the program needs a feature that this GPU's architecture lacks",
                "Turn that feature off (float16 in place of bfloat16, another attention "
                "or quantisation kernel), or use a newer GPU."},
               "feature"},
              {EventKind::no_code_for_gpu, {summary, fix}}});
  if (stated) give_way_if_inferred(scope);
}

}  // namespace

void arch_mismatch(ProcessScope& scope) {
  const auto lacks_code = [](const Failure& failure) {
    return has_code(failure, {code::no_binary_for_gpu, code::invalid_device_function});
  };
  const auto failures = scope.failures(lacks_code);
  if (failures.empty()) return report_statement(scope);
  // Libraries try their modules in turn; the program's own kernel that cannot load is a refused
  // launch.
  const auto weigh = [&](const Failure* failure) {
    return failure->site.library.empty() && !failure->succeeded_afterwards
               ? Severity::error
               : severity_of(scope, *failure);
  };
  const Failure& failure = **std::ranges::max_element(failures, {}, weigh);
  // NCCL, for one, asks for every kernel it has, those of other GPUs too.
  if (weigh(&failure) == Severity::note && !failure.site.library.empty())
    return scope.explain(lacks_code);
  Finding finding{.severity = weigh(&failure),
                  .confidence = failure.code == code::no_binary_for_gpu ? Confidence::confirmed
                                                                        : Confidence::likely,
                  .summary = summary,
                  .evidence = {clue(failure)},
                  .fix = fix,
                  .location = failure.site};
  if (const Event* event = scope.event(EventKind::no_code_for_gpu)) {
    finding.evidence.insert(finding.evidence.begin(), clue(*event));
  }
  if (failure.launch) finding.kernel = failure.launch->kernel;
  if (!failure.driver_message.empty())
    finding.evidence.push_back({"driver", failure.driver_message});
  if (!scope.run.devices.empty()) {
    const Device& device = scope.run.devices.front();
    finding.evidence.push_back({"device", fmt::format("{}, compute capability {}", device.name,
                                                      device.compute_capability)});
  }
  scope.explain(lacks_code);
  scope.report(std::move(finding), failure.order);
}

}  // namespace gpudoctor::diagnosis
