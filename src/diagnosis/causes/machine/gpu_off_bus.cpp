#include "diagnosis/causes.hpp"
#include "diagnosis/conclusions.hpp"
#include "diagnosis/xids.hpp"

namespace gpudoctor::diagnosis {
namespace {

void check(MachineScope& machine) {
  constexpr Conclusion conclusion{"the GPU has fallen off the PCI bus"};
  if (report_xids(machine, own_xids(machine, is_gpu_failure), conclusion)) return;
  for (ProcessScope& scope : machine.processes)
    report_events(scope, {{EventKind::gpu_fell_off_bus, conclusion}});
}

}  // namespace

const Cause gpu_off_bus{
    .id = "gpu-off-bus",
    .category = Category::hardware,
    .rule = check,
    .fix =
        "Power-cycle the machine. If it happens again, check the card's power, "
        "seating and cooling; the program is a bystander.",
    .no_faulty_kernel = true,
};

}  // namespace gpudoctor::diagnosis
