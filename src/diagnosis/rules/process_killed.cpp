#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr int sigkill = 9;
constexpr const char* fix =
    "Look at the host, not the GPU: `dmesg | grep -i 'killed process'` for host memory, "
    "and the scheduler's time and memory limits.";

}  // namespace

void process_killed(ProcessScope& scope) {
  if (report_events(scope, {{EventKind::killed_by_host,
                             {"the process was killed for lack of the host's memory, not the GPU's",
                              "Ask the scheduler or the container for more RAM, or use less: fewer "
                              "loader workers, no copy of the data in each."},
                             "memory"},
                            {EventKind::killed_by_host,
                             {"the scheduler stopped the job at its time limit",
                              "Ask for more time, or save checkpoints and resume."},
                             "time"},
                            {EventKind::killed_by_host,
                             {"the process was killed by the host or a scheduler", fix}}}))
    return;
  const auto& exit = scope.run.exit;
  if (!exit || exit->signal != sigkill || exit->deadline_passed) return;
  if (&scope.process != &scope.run.processes.front()) return;
  scope.report({.summary = "the program was killed from outside",
                .evidence = {{"ended by", "SIGKILL, which no CUDA error sends"}},
                .fix = fix},
               at_the_end);
}

}  // namespace gpudoctor::diagnosis
