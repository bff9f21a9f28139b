#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/blas_rules.hpp"
#include "diagnosis/causes.hpp"
#include "diagnosis/effects.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/failures.hpp"
#include "library_api/functions.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {
namespace {

bool is_printed_refusal(const Failure& failure) {
  return failure.quote && (failure.name == "CUBLAS_STATUS_INVALID_VALUE" ||
                           failure.name == "CUSPARSE_STATUS_INVALID_VALUE");
}

std::string integer_arguments(const LibraryCall& call) {
  std::vector<std::string> all;
  const auto* function = library_api::function_named(call.function);
  for (std::size_t i = 0; function != nullptr && i < call.arguments.size(); ++i) {
    const auto [name, type] = function->parameter(i);
    if (type == library_api::Type::integer || type == library_api::Type::wide)
      all.push_back(fmt::format("{}={}", name, call.arguments[i]));
  }
  return fmt::format("{}", fmt::join(all, " "));
}

/// Sets the summary and the fix from what the library printed.
void explain_printed(const Event& event, Finding& finding) {
  const auto printed = event.as<RefusedArgument>();
  finding.facts.push_back(fact_of(event));
  if (!printed.name.empty() || !printed.reason.empty()) {
    finding.summary = fmt::format("{} refused {}{}{}", printed.routine,
                                  printed.name.empty() ? "its arguments" : printed.name,
                                  printed.reason.empty() ? "" : ": ", printed.reason);
  } else if (const auto broken = broken_rule(printed.routine, printed.number)) {
    finding.summary = fmt::format("{} of {} {}", broken->parameter, printed.routine, broken->rule);
    finding.fix = broken->fix;
  } else {
    finding.summary =
        fmt::format("{} refused its parameter number {}", printed.routine, printed.number);
  }
}

void claim_printed(ProcessScope& scope) {
  for (const Event* event : scope.events({EventKind::argument_refused})) scope.claim(*event);
  scope.claim(is_printed_refusal);
}

void report_refused_call(ProcessScope& scope, const Failure& failure, const LibraryCall& call) {
  Finding finding{.summary = call.function + " refused one of its arguments",
                  .facts = {Remark{"arguments", integer_arguments(call)}, fact_of(failure)},
                  .location = location_of(failure)};
  const auto broken = broken_rule(call);
  const auto printed = scope.events({EventKind::argument_refused});
  const auto own = std::ranges::find_if(printed, [&](const Event* event) {
    return event->as<RefusedArgument>().routine == call.function;
  });
  if (broken) {
    finding.summary = fmt::format("{} of {} {}", broken->parameter, call.function, broken->rule);
    finding.fix = broken->fix;
  } else if (own != printed.end()) {
    explain_printed(**own, finding);
  } else if (failure.name == "CUBLAS_STATUS_NOT_SUPPORTED") {
    finding.summary = call.function + " does not support this combination of arguments";
    finding.fix =
        "Choose the matrices' types and computeType from one row of the function's table in the "
        "cuBLAS manual. The 8-bit and 16-bit types also need a GPU that has them, and aligned "
        "matrices.";
  }
  // Frameworks check every status, and may try one way after another.
  const bool may_be_a_trial = failure.site.has_python() || (!broken && own == printed.end());
  if (may_be_a_trial) finding.severity = severity_of(scope, failure);
  if (may_be_a_trial && scope.run.succeeded()) {
    const bool recovered = failure.site.has_python() || failure.succeeded_afterwards;
    finding.severity = recovered ? Severity::note : Severity::warning;
  }
  finding.routine = finding.severity == Severity::note && !broken;
  if (scope.run.succeeded() && finding.severity != Severity::note)
    finding.facts.emplace_back(Remark{"ignored", "the call did nothing, and the program went on"});
  scope.claim([&](const Failure& each) {
    return &each == &failure || (each.quote && each.name == failure.name);
  });
  Candidate& found = scope.report(std::move(finding), failure.time);
  found.subject = call.function;
  // An allocation that failed earlier leaves such a pointer.
  if (broken && broken->is_null) found.category = Category::unexplained;
}

void report_printed_refusal(ProcessScope& scope) {
  const Event* event = scope.event(EventKind::argument_refused);
  // A BLAS for the CPU prints the same words, and no status of cuBLAS.
  const Failure* status = scope.failure(is_printed_refusal);
  if (event == nullptr || status == nullptr) return;
  Finding finding{.severity = severity_of(scope, *status), .location = location_of(*status)};
  explain_printed(*event, finding);
  if (status->quote && event->quote && status->quote->line != event->quote->line)
    finding.facts.push_back(fact_of(*status));
  scope.claim(*event);
  for (const Event* other : scope.events({EventKind::argument_refused})) {
    Finding explained;
    explain_printed(*other, explained);
    add_other_call(finding, explained);
  }
  claim_printed(scope);
  scope.report(std::move(finding), event->time);
}

void check_library_argument(ProcessScope& scope) {
  for (const Failure& failure : scope.process.failures) {
    if (failure.library_call && !failure.library.empty() && !scope.is_claimed(&failure))
      report_refused_call(scope, failure, *failure.library_call);
  }
  scope.has_reported(library_argument) ? claim_printed(scope) : report_printed_refusal(scope);
}

}  // namespace

const Cause library_argument{
    .id = "library-argument",
    .category = Category::bad_call,
    .split_from = &cuda_error,
    .rule = check_library_argument,
    .fix =
        "Check the call's sizes, leading dimensions and types against the function's page in the "
        "library's manual.",
};

}  // namespace gpudoctor::diagnosis
