#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void slow_link(ProcessScope& scope) {
  constexpr const char* fix =
      "Reseat the card in a full-width slot, and check risers and the slot's setting in the "
      "firmware.";
  report_events(scope, {{EventKind::link_degraded,
                         {"the PCIe link runs below what the card and slot support", fix,
                          Confidence::confirmed, Severity::warning}},
                        {EventKind::bandwidth_low,
                         {"copies to and from the host are far slower than the link allows", fix,
                          Confidence::likely, Severity::warning}}});
}

}  // namespace gpudoctor::diagnosis
