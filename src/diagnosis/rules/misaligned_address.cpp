#include <fmt/format.h>

#include "diagnosis/codes.hpp"
#include "diagnosis/fault.hpp"
#include "diagnosis/rules.hpp"

namespace gpudoctor::diagnosis {

void misaligned_address(ProcessScope& scope) {
  const Event* event = scope.event(EventKind::access_misaligned);
  const Failure* fault =
      event != nullptr ? first_fault(scope) : first_fault(scope, {code::misaligned_address});
  if (event == nullptr && fault == nullptr) return;
  Finding finding{
      .fix =
          "An access of N bytes needs an address that is a multiple of N. Look for a pointer cast "
          "to a wider type (float4, double) after an offset, also in shared memory."};
  if (const auto& guard = scope.process.guard; guard && guard->alignment < 256) {
    finding.confidence = Confidence::likely;
    finding.evidence.push_back(
        {"caution",
         fmt::format(
             "guarded buffers are aligned to {} bytes, not 256; confirm with --guard-align 256",
             guard->alignment)});
  }
  report_fault(scope, {fault, event, "used a misaligned address"}, std::move(finding));
}

}  // namespace gpudoctor::diagnosis
