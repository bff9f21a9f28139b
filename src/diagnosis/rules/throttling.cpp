#include "diagnosis/clues.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {

void throttling(ProcessScope& scope) {
  if (report_events(scope, {{EventKind::clocks_throttled,
                             {"the GPU has slowed its clocks for heat or power",
                              "Check fans, airflow and power cables; `nvidia-smi -q -d "
                              "PERFORMANCE,TEMPERATURE` shows the reason.",
                              Confidence::confirmed, Severity::warning}}}))
    return;
  for (const Event* event : scope.events(EventKind::bandwidth_low)) {
    if (detail(*event, "what") != "memory") continue;
    scope.explain(*event);
    scope.report(
        {.severity = Severity::warning,
         .confidence = Confidence::possible,
         .summary = "memory bandwidth is far below normal for this device",
         .evidence = {clue(*event)},
         .fix =
             "Check for locked clocks or a low power limit with `nvidia-smi -q -d CLOCK,POWER`."},
        event->order);
  }
}

}  // namespace gpudoctor::diagnosis
