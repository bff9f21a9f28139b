#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void fabric_manager(ProcessScope& scope) {
  constexpr Verdict verdict{"the NVSwitch fabric is not ready, so CUDA cannot start",
                            "Install the Fabric Manager of exactly the driver's version, then "
                            "`sudo systemctl restart nvidia-fabricmanager`."};
  if (!report_events(scope, {{EventKind::fabric_not_ready, verdict}})) {
    report_codes(scope, {code::system_not_ready},
                 {verdict.summary, verdict.fix, Confidence::likely});
  }
}

}  // namespace gpudoctor::diagnosis
