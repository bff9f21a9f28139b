#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void nvlink_error(ProcessScope& scope) {
  constexpr Verdict verdict{"an NVLink connection failed",
                            "Reset the GPUs at both ends, or reboot. If it happens again, send "
                            "`nvidia-smi nvlink -e` to the vendor."};
  report_xids(scope, {74}, verdict);
  report_events(scope, {{EventKind::nvlink_failed, verdict}});
  report_codes(scope, {code::nvlink_uncorrectable}, verdict);
}

}  // namespace gpudoctor::diagnosis
