#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/conclusions.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/failures.hpp"
#include "diagnosis/xids.hpp"
#include "model/describe.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

// A program that is interrupted is nearly always in the middle of some kernel.
constexpr double stuck_at_the_end_ms = 5000;

void report_driver_hang(ProcessScope& scope) {
  report_events(
      scope,
      {{EventKind::driver_call_hung,
        {"a call into the driver did not return",
         "Read the kernel log (dmesg) for Xid lines. A stuck driver usually needs a reboot."}}});
}

/// Any kernel of a group may have taken the time.
void name_group(const SlowLaunch& slow, Finding& finding) {
  std::vector<std::string> kernels{slow.launch.kernel};
  for (const Launch& other : slow.timed_with) {
    if (std::ranges::count(kernels, other.kernel) != 0) continue;
    kernels.push_back(other.kernel);
    finding.facts.emplace_back(fact_of(other));
  }
  finding.summary = fmt::format(
      fmt::runtime(slow.finished ? "{} launches{} finished only after {}"
                                 : "{} launches{} had not all finished after {}"),
      slow.timed_with.size() + 1, kernels.size() == 1 ? " of " + short_name(kernels.front()) : "",
      format_ms(slow.ms));
  finding.facts.emplace_back(
      Remark{"unsettled", "--core-dump times launches in groups; without it, each is timed alone"});
  if (kernels.size() == 1) return;
  for (Fact& fact : finding.facts) {
    if (auto* launch = std::get_if<KernelLaunch>(&fact)) launch->suspect = true;
  }
  finding.suspects = std::move(kernels);
  finding.kernel.clear();
  finding.location.reset();
}

void add_residency(const SlowLaunch& slow, Finding& finding) {
  const Launch& launch = slow.launch;
  const std::uint64_t blocks = volume(launch.grid);
  if (launch.resident_blocks == 0 || blocks <= launch.resident_blocks) return;
  finding.facts.emplace_back(Remark{
      "resident",
      fmt::format("only {} of its {} blocks fit the GPU at once; the rest start when those end",
                  format_count(launch.resident_blocks), format_count(blocks))});
  if (slow.finished || !launch.is_from_own_cpp()) return;
  finding.fix = fmt::format(
      "If its blocks wait for each other, at a barrier or a flag, they wait for ever. Launch at "
      "most {} with cudaLaunchCooperativeKernel, or split the kernel at the barrier.\n{}",
      format_count(launch.resident_blocks), hang.fix);
}

/// A group that has finished gets a warning only if one of its launches must have been overdue.
Severity severity_of(const SlowLaunch& slow, const Evidence& run) {
  if (!slow.finished) return Severity::error;
  const double mean_ms = slow.ms / static_cast<double>(slow.timed_with.size() + 1);
  return mean_ms >= run.hang_after_ms.value_or(0) ? Severity::warning : Severity::note;
}

void check_process(ProcessScope& scope) {
  report_driver_hang(scope);
  // After a fault, the kernel's progress marker never comes.
  if (std::ranges::any_of(scope.process.failures, is_sticky)) return;
  const bool deadline = scope.run.was_stopped();
  const bool cut_short = scope.run.exit && !scope.run.succeeded();
  for (const SlowLaunch& slow : scope.process.slow_launches) {
    const bool overdue = scope.run.hang_after_ms && slow.ms >= *scope.run.hang_after_ms;
    const bool stuck =
        !slow.finished && (deadline || (cut_short && slow.ms >= stuck_at_the_end_ms));
    if (!overdue && !stuck) continue;
    Finding finding{
        .severity = severity_of(slow, scope.run),
        .confidence =
            slow.may_include_waiting || !overdue ? Confidence::likely : Confidence::confirmed,
        .summary = fmt::format(fmt::runtime(slow.finished ? "{} finished only after {}"
                                                          : "{} had not finished after {}"),
                               short_name(slow.launch.kernel), format_ms(slow.ms)),
        .facts = {fact_of(slow.launch)},
        .kernel = slow.launch.kernel,
        .location = location_of(slow.launch)};
    if (!slow.timed_with.empty()) {
      name_group(slow, finding);
    } else if (slow.may_include_waiting) {
      finding.facts.emplace_back(
          Remark{"unsettled", "it may be waiting for another stream or for a peer"});
    }
    if (slow.timed_with.empty()) add_residency(slow, finding);
    if (scope.process.blocked_on_queue_ms) {
      finding.confidence = Confidence::likely;
      finding.facts.emplace_back(
          Remark{"blocked",
                 "the host waited on a full launch queue; if the kernel waits for the host, "
                 "gpudoctor may be the cause, so try `watch --no-markers`"});
    }
    Candidate& candidate = scope.report(std::move(finding), {Clock::end, 0});
    // The job's rules can then say for whom it waits.
    if (slow.launch.waits_for_peers() && (scope.run.stall || !scope.process.communicators.empty()))
      candidate.category = Category::waiting;
  }
  if (deadline && !scope.has_reported(hang)) {
    scope.report({.confidence = Confidence::possible,
                  .summary = "the program was stopped at its deadline, with no kernel running",
                  .fix = "Look at the host code, or give it more time with --deadline."},
                 {Clock::end, 0});
  }
}

void check_hang(MachineScope& machine) {
  report_xids_by_number(machine, own_xids(machine, is_gpu_failure));
  for (ProcessScope& scope : machine.processes) check_process(scope);
}

}  // namespace

const Cause hang{
    .id = "hang",
    .category = Category::hang,
    .rule = check_hang,
    .fix =
        "Look for a loop whose condition never changes, a barrier that some threads skip, or a "
        "wait for a flag or a peer that never comes.",
};

}  // namespace gpudoctor::diagnosis
