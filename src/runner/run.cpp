#include "runner/run.hpp"

#include <algorithm>

#include "probe/probe.hpp"
#include "runner/other_processes.hpp"
#include "runner/program_output.hpp"

namespace gpudoctor::runner {
namespace {

constexpr std::size_t kept_bytes = 1024;

/// The machine's own checks say why, where the program's error does not.
void explain_failed_start(Evidence& evidence) {
  probe::Result probed = probe::examine({});
  if (probed.usable) return;
  evidence.machine = std::move(probed.evidence.machine);
  const auto failed = std::ranges::find_if(
      evidence.processes, [](const Process& process) { return !process.failures.empty(); });
  Process& process = failed != evidence.processes.end() ? *failed : evidence.processes.front();
  Process& checks = probed.evidence.processes.front();
  std::ranges::move(checks.events, std::back_inserter(process.events));
  if (process.failures.empty()) process.failures = std::move(checks.failures);
}

}  // namespace

Run::Run(supervisor::RunOptions options) : supervisor_(listening(std::move(options))) {}

supervisor::RunOptions Run::listening(supervisor::RunOptions options) {
  options.on_output = [this](std::string_view bytes) {
    reader_.feed(bytes);
    last_output_ += bytes.substr(bytes.size() - std::min(bytes.size(), kept_bytes));
    last_output_.erase(0, last_output_.size() - std::min(last_output_.size(), kept_bytes));
  };
  return options;
}

Evidence Run::evidence() {
  Evidence evidence = supervisor_.evidence();
  const bool wanted_cuda = !evidence.processes.empty();
  if (evidence.exit && wanted_cuda &&
      std::ranges::none_of(evidence.processes, &Process::cuda_started))
    explain_failed_start(evidence);
  add_other_processes(evidence);
  if (evidence.profile && !evidence.budget && wanted_cuda) {
    evidence.processes.front().caveats.emplace_back(
        "This card has no more memory free than the profile has, so its own is the limit.");
  }
  // A program that never touched CUDA and passed was only printing, as `cat old.log` does.
  if (wanted_cuda || !evidence.exit || !evidence.exit->succeeded())
    add_program_output(evidence, reader_.processes());
  return evidence;
}

}  // namespace gpudoctor::runner
