#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/fault.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void illegal_address(ProcessScope& scope) {
  const Failure* fault = first_fault(scope, {code::illegal_address, code::invalid_address_space});
  const Event* xid = quoted_xid(scope, {31, 137});
  if (fault == nullptr && xid == nullptr) return;
  if (fault == nullptr) fault = first_fault(scope);
  Finding finding{
      .confidence = fault == nullptr ? Confidence::likely : Confidence::confirmed,
      .fix = "Check its indices against its buffers, and that every pointer is a device pointer."};
  const auto& suspects = scope.process.suspects;
  if (suspects.size() == 1) {
    for (const BufferArgument& buffer : suspects.front().buffers)
      finding.evidence.push_back({"buffer", describe(buffer, scope.run.observations)});
    if (suspects.front().has_null_argument)
      finding.evidence.push_back({"zero", "a pointer-sized argument is 0; is it a null pointer?"});
  }
  finding.fix +=
      scope.process.recorded
          ? " compute-sanitizer gives the address and the line in the kernel."
          : " A call that reports it is innocent: `gpudoctor watch -- PROGRAM` names the kernel.";
  report_fault(scope, {fault, xid, "touched an illegal address"}, std::move(finding));
}

}  // namespace gpudoctor::diagnosis
