#include "diagnosis/causes.hpp"
#include "diagnosis/conclusions.hpp"
#include "model/error_codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

void check(ProcessScope& scope) {
  constexpr Conclusion conclusion{"the NVSwitch fabric is not ready, so CUDA cannot start"};
  if (!report_events(scope, {{EventKind::fabric_not_ready, conclusion}})) {
    report_codes(scope, {code::system_not_ready},
                 {conclusion.summary, general_fix, Confidence::likely});
  }
}

}  // namespace

const Cause fabric_manager{
    .id = "fabric-manager",
    .category = Category::environment,
    .rule = check,
    .fix =
        "Install the Fabric Manager of exactly the driver's version, then "
        "`sudo systemctl restart nvidia-fabricmanager`.",
    .no_faulty_kernel = true,
};

}  // namespace gpudoctor::diagnosis
