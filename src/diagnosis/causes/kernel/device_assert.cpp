#include "diagnosis/causes.hpp"
#include "diagnosis/fault.hpp"
#include "model/error_codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

void check(ProcessScope& scope) {
  const std::string action = "failed an assertion";
  if (report_printed_faults(scope, EventKind::assertion_failed, action)) return;
  if (const Failure* fault = first_fault(scope, {code::assert}))
    report_fault(scope, {fault, nullptr, action}, {});
}

}  // namespace

const Cause device_assert{
    .id = "device-assert",
    .category = Category::kernel_fault,
    .rule = check,
    .fix =
        "Fix the input that the assertion rejects. In a framework that is nearly always an "
        "index or label out of range; the same step on the CPU names it.",
};

}  // namespace gpudoctor::diagnosis
