#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"
#include "diagnosis/weight.hpp"
#include "model/catalogue.hpp"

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
    return scope.program_succeeded() && !lost_work ? Severity::note : severity_of(scope, *failure);
  };
  const Failure& first = **std::ranges::max_element(failures, {}, weigh);
  Finding finding{
      .severity = weigh(&first),
      .summary =
          fmt::format("{} failed with {}", first.call.empty() ? "a call" : first.call, first.name),
      .evidence = {clue(first)},
      .fix = fmt::format(
          "`gpudoctor explain {}` says what the error means. CUDA_LOG_FILE=stderr makes a recent "
          "driver say which argument it refused.",
          first.name),
      .location = first.site};
  if (!first.driver_message.empty()) finding.evidence.push_back({"driver", first.driver_message});
  constexpr std::size_t most_clues = 5;
  for (const Failure* other : failures) {
    if (other != &first && finding.evidence.size() < most_clues)
      finding.evidence.push_back(clue(*other));
  }
  if (first.quote && has_code(first, {code::unknown, code::not_initialized})) {
    finding.fix =
        "This error has many causes: `gpudoctor probe` checks the driver, and `dmesg | gpudoctor "
        "explain -` the hardware. After a suspend, reload the nvidia_uvm module.";
  }
  scope.report(std::move(finding), first.order);
  // NCCL passes on what went wrong in CUDA, or in another rank.
  if (first.quote && first.library == "NCCL") scope.give_way();
}

void report_unnamed_failure(ProcessScope& scope) {
  constexpr Verdict verdict{
      "CUDA or one of its libraries failed, and the log does not give the error",
      "`gpudoctor watch -- PROGRAM` shows the call that failed, with its error.",
      Confidence::likely};
  if (report_events(scope, {{EventKind::unnamed_failure, verdict}})) scope.give_way();
}

/// An Xid in a log that is about the driver or the card, and that no other rule has explained.
void report_xid(ProcessScope& scope) {
  for (const Event* event : scope.events(EventKind::xid)) {
    const auto number = static_cast<int>(number_detail(*event, "number"));
    const KnownXid* xid = xid_numbered(number);
    const bool known = xid != nullptr;
    if (!event->quote ||
        (known && xid->fault != XidFault::driver && xid->fault != XidFault::hardware))
      continue;
    scope.report(
        {.summary = fmt::format("the driver reported Xid {}{}{}", number, known ? ": " : "",
                                known ? xid->meaning : ""),
         .evidence = {clue(*event)},
         .fix = std::string(known ? xid->action : "Look the number up in NVIDIA's Xid catalogue.")},
        0);
    return;
  }
}

}  // namespace

void cuda_error(ProcessScope& scope) {
  report_events(scope, {{EventKind::driver_call_crashed,
                         {"the driver crashed the process that called it",
                          "Reinstall the driver and reboot; look for a second copy of libcuda on "
                          "the library path."}}});
  report_xid(scope);
  report_events(scope, {{EventKind::shared_host_memory_full,
                         {"NCCL ran out of the host's /dev/shm; the GPU is not at fault",
                          "Start the container with --shm-size=8g or --ipc=host."}}});
  report_failures(scope);
  if (scope.claims().empty() && scope.failures([](const Failure&) { return true; }).empty()) {
    report_unnamed_failure(scope);
  }
}

}  // namespace gpudoctor::diagnosis
