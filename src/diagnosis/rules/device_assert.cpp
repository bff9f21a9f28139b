#include "diagnosis/codes.hpp"
#include "diagnosis/fault.hpp"
#include "diagnosis/rules.hpp"

namespace gpudoctor::diagnosis {

void device_assert(ProcessScope& scope) {
  const Event* text = scope.event(EventKind::assertion_failed);
  const Failure* fault =
      text != nullptr ? first_fault(scope) : first_fault(scope, {code::assertion});
  if (text == nullptr && fault == nullptr) return;
  report_fault(
      scope, {fault, text, "failed an assertion"},
      {.fix = "Fix the input that the assertion rejects. In a framework that is nearly always an "
              "index or label out of range; the same step on the CPU names it."});
}

}  // namespace gpudoctor::diagnosis
