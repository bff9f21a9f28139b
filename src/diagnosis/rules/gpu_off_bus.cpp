#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void gpu_off_bus(ProcessScope& scope) {
  constexpr Verdict verdict{"the GPU has fallen off the PCI bus",
                            "Power-cycle the machine. If it happens again, check the card's power, "
                            "seating and cooling; the program is a bystander."};
  if (!report_xids(scope, {79}, verdict))
    report_events(scope, {{EventKind::gpu_fell_off_bus, verdict}});
}

}  // namespace gpudoctor::diagnosis
