#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/weight.hpp"

namespace gpudoctor::diagnosis {

void ptx_too_new(ProcessScope& scope) {
  const auto too_new = [](const Failure& failure) {
    return has_code(failure, {code::unsupported_ptx_version});
  };
  const Failure* failure = scope.failure(too_new);
  if (failure == nullptr) return;
  Finding finding{
      .severity = failure->succeeded_afterwards ? severity_of(scope, *failure) : Severity::error,
      .summary = "the program's PTX comes from a toolkit newer than the driver",
      .evidence = {clue(*failure)},
      .fix =
          "Update the driver, build with a toolkit no newer than it, or build machine code "
          "for this GPU (nvcc -arch=native) so that no PTX is needed.",
      .location = failure->site};
  if (!failure->driver_message.empty())
    finding.evidence.push_back({"driver", failure->driver_message});
  if (!scope.run.devices.empty())
    finding.evidence.push_back(
        {"supported", "up to CUDA " + scope.run.devices.front().cuda_version});
  scope.explain(too_new);
  scope.report(std::move(finding), failure->order);
}

}  // namespace gpudoctor::diagnosis
