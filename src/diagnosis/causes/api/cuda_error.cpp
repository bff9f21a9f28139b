#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/conclusions.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/failures.hpp"
#include "diagnosis/xids.hpp"
#include "model/catalogue.hpp"
#include "model/error_codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// The C++ run time prints this for an exception that nothing caught.
bool ended_the_program(const Failure& failure) {
  return failure.quote && failure.quote->text.find("what():") != std::string::npos;
}

void report_failures(ProcessScope& scope) {
  const auto failures = scope.failures(
      [](const Failure& failure) { return !is_probe(failure) || ended_the_program(failure); });
  if (failures.empty()) return;
  const auto weigh = [&](const Failure* failure) {
    // An error that no rule knows, in a program that passed, is most often a question it asked.
    const bool lost_work = failure->launch || failure->call.starts_with("cuMemcpy") ||
                           failure->call.starts_with("cuMemset");
    return scope.run.succeeded() && !lost_work ? Severity::note : severity_of(scope, *failure);
  };
  const Failure& first = **std::ranges::max_element(failures, {}, weigh);
  Finding finding{
      .severity = weigh(&first),
      .summary =
          fmt::format("{} failed with {}", first.call.empty() ? "a call" : first.call, first.name),
      .facts = facts_of(first),
      .fix = fmt::format(
          "`gpudoctor explain {}` says what the error means. CUDA_LOG_FILE=stderr makes a recent "
          "driver say which argument it refused.",
          first.name),
      .location = location_of(first)};

  constexpr std::size_t most_facts = 5;
  for (const Failure* other : failures) {
    if (other != &first && finding.facts.size() < most_facts)
      finding.facts.push_back(fact_of(*other));
  }
  if (first.quote && has_code(first, {code::unknown, code::not_initialized})) {
    finding.fix =
        "This error has many causes: `gpudoctor probe` checks the driver, and `dmesg | gpudoctor "
        "explain -` the hardware. After a suspend, reload the nvidia_uvm module.";
  }
  // NCCL passes on what went wrong in CUDA, or in another rank.
  scope.report(std::move(finding), first.time).ambiguous = first.quote && first.library == "NCCL";
}

void report_unnamed_failure(ProcessScope& scope) {
  const auto events =
      scope.events({EventKind::unnamed_failure, EventKind::unnamed_allocation_failure,
                    EventKind::unnamed_memory_shortage});
  if (Candidate* found =
          report_events(scope, events,
                        {"CUDA or one of its libraries failed, and the log does not give the error",
                         general_fix, Confidence::likely}))
    found->ambiguous = true;
}

/// The Xids about the driver or the card for which the catalogue names no cause.
std::vector<const Event*> other_xids(const Scope& scope) {
  auto events = scope.events({EventKind::xid});
  std::erase_if(events, [](const Event* event) {
    const KnownXid* known = xid_numbered(event->as<Xid>().number);
    return known != nullptr && !(known->page.empty() && is_gpu_failure(*known));
  });
  return events;
}

void check(MachineScope& machine) {
  if (Candidate* crash = report_events(
          machine, {{EventKind::driver_call_crashed,
                     {"the driver crashed the process that called it",
                      "Reinstall the driver and reboot; look for a second copy of libcuda on "
                      "the library path."}}}))
    crash->subject = "crash";
  report_xids_by_number(machine, other_xids(machine));
  for (ProcessScope& scope : machine.processes) {
    report_failures(scope);
    if (scope.candidates().empty() && scope.process.failures.empty()) report_unnamed_failure(scope);
  }
}

}  // namespace

const Cause cuda_error{
    .id = "cuda-error",
    .category = Category::unexplained,
    .rule = check,
    .fix = "`gpudoctor watch -- PROGRAM` shows the call that failed, with its error.",
};

}  // namespace gpudoctor::diagnosis
