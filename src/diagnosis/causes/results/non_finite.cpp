#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/check_plan.hpp"
#include "diagnosis/conclusions.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/non_finite_reasons.hpp"
#include "diagnosis/values.hpp"
#include "model/describe.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {
namespace {

std::string value_name(const NonFiniteOrigin& origin) {
  return origin.value == "nan" ? "NaN" : origin.value == "-inf" ? "minus infinity" : "infinity";
}

void say_what_made_it(const NonFiniteOrigin& origin, Finding& finding) {
  const std::string value = value_name(origin);
  if (origin.source == "data") {
    finding.summary = fmt::format("the input data already holds {}", value);
    finding.fix =
        "Find the rows with torch.isfinite(x) where the data or the weights are loaded. Drop them, "
        "or fill them in with torch.nan_to_num.";
  } else if (origin.source == "constant") {
    finding.summary = fmt::format("this line was given {} as a number", value);
    finding.fix =
        origin.value == "nan"
            ? "Find where Python or NumPy computed that number, as in the mean of an empty list."
            : "If it is a mask, keep the masked entries out of the loss: do not mask the target's "
              "class, and turn label smoothing off.\nOr mask with a large finite number such as "
              "-1e4.";
  } else if (origin.source == "unset") {
    finding.summary = fmt::format("a tensor that no operation of PyTorch wrote holds {}", value);
    finding.fix =
        "If it comes from torch.empty or torch.Tensor(size), use torch.zeros or initialise it.\n"
        "If a Triton kernel or an extension fills it, the value comes from there.";
  } else if (origin.source == "received") {
    finding.summary = fmt::format("another rank sent {}", value);
    finding.fix =
        "See the finding of the rank that made it. In float16, the sum itself may overflow.";
  } else {
    auto [why, fix] = reason_for(origin);
    finding.summary =
        fmt::format("{}{} made {}{}", origin.phase == "backward" ? "the backward pass of " : "",
                    origin.operation, value, why.empty() ? "" : ": " + why);
    finding.fix = std::move(fix);
    if (why.empty()) finding.confidence = Confidence::likely;
  }
  // The loss was finite, or the value would have been stopped there.
  const bool marks_gaps = origin.source == "constant" || origin.source == "data";
  if (marks_gaps && origin.value == "nan" && origin.reached == "weight" &&
      !origin.operation.ends_with(".step")) {
    finding.fix.insert(
        0,
        "If NaN marks missing targets, leave those entries out before you compute with them, as in "
        "pred[valid] - target[valid]. The gradient passes through nanmean, nansum and where.\n");
  }
}

std::string describe_inputs(const std::vector<TensorRange>& inputs) {
  constexpr std::size_t most_inputs = 4;
  std::vector<std::string> parts;
  for (const TensorRange& input : std::span(inputs).first(std::min(inputs.size(), most_inputs))) {
    const std::string range =
        input.masked                  ? ", masked with infinity"
        : !input.least || !input.most ? ""
        : input.least == input.most
            ? fmt::format(", all {:.3g}", *input.least)
            : fmt::format(" from {:.3g} to {:.3g}", *input.least, *input.most);
    parts.push_back(fmt::format("{}[{}]{}", input.type, fmt::join(input.shape, ", "), range));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string describe_reach(const NonFiniteOrigin& origin) {
  const char* what = origin.reached == "loss"     ? "the loss"
                     : origin.reached == "read"   ? "a single value that the program read"
                     : origin.reached == "weight" ? "a weight"
                     : origin.reached == "test"   ? "the program's own test for it"
                     : origin.reached == "scaler"
                         ? "the gradient scaler, which now skips every step"
                         : "an output";
  return fmt::format("{}, at {}", what, describe(origin.reached_site.frame()));
}

void report_origin(ProcessScope& scope, const NonFiniteOrigin& origin) {
  const bool in_backward = origin.phase == "backward";
  Finding finding{.location = location_of(in_backward ? Role::forward : Role::fault, origin.site)};
  say_what_made_it(origin, finding);
  const auto add = [&](const char* label, std::string text) {
    if (!text.empty()) finding.facts.emplace_back(Remark{label, std::move(text)});
  };
  add("module", origin.module);
  const std::string pass = origin.phase == "optimizer" ? "in the optimizer"
                           : origin.phase == "forward" ? "in the forward pass"
                                                       : "in the backward pass";
  if (origin.step) {
    add("step", fmt::format("{}, counting {} from 1{}", *origin.step, origin.step_counts,
                            origin.source == "operation" ? ", " + pass : ""));
  }
  add("inputs", describe_inputs(origin.inputs));
  if (origin.backward_site.is_known()) {
    add("backward", "the pass started at " + describe(origin.backward_site.frame()));
    add_related(finding, location_of(Role::launch, origin.backward_site));
  }
  if (!origin.reached.empty()) {
    add("reached", describe_reach(origin));
    add_related(finding, location_of(Role::wait, origin.reached_site));
    // A program that neither prints it nor fails has probably dealt with it.
    if (origin.reached == "read" && std::ranges::none_of(scope.run.processes, printed_non_finite) &&
        scope.run.succeeded())
      finding.severity = Severity::note;
  } else {
    // JAX's check stops at the first NaN, which a later where() may be meant to discard.
    const bool mattered = std::ranges::any_of(scope.run.checks, &CheckPlan::printed_nan);
    finding.confidence = mattered ? Confidence::likely : Confidence::possible;
    if (!mattered) finding.severity = Severity::note;
    add("unsettled",
        "JAX's check stops at the first NaN, even if the program would discard it; if so, avoid "
        "this one and run again");
  }
  for (const Event* event : scope.events({EventKind::values_not_finite})) scope.claim(*event);
  // It came before any assertion or exception that it led to, and before other ranks received it.
  scope
      .report(std::move(finding), origin.source == "received" ? end_of_run : Moment{Clock::wall, 0})
      .proven = true;
}

void report_printed_nan(ProcessScope& scope) {
  const Event* loss = scope.event(EventKind::loss_printed_as_nan);
  const Event* event = loss != nullptr ? loss : scope.event(EventKind::nan_printed);
  if (event == nullptr) event = scope.event(EventKind::infinity_printed);
  if (event == nullptr) return;
  const bool is_infinite = event->kind == EventKind::infinity_printed;
  const bool is_asked = looks_for_nan(scope.run.questions, scope.run.checks);
  const bool checked = operations_in(scope.run, checker::finite_values) != 0;
  Finding finding{.severity = is_asked && !checked ? Severity::error : Severity::note,
                  .confidence = loss != nullptr ? Confidence::confirmed : Confidence::likely,
                  .summary = loss != nullptr ? "the program printed NaN as its loss"
                             : is_infinite   ? "the program printed an infinite result"
                                             : "the program printed NaN",
                  .facts = {fact_of(*event)}};
  if (checked) {
    finding.fix =
        "gpudoctor saw none from PyTorch reach a loss, a weight or an output. Unless this is a "
        "placeholder or the gradient of a skipped step, look in the NumPy code that computes it: "
        "numpy.seterr(all='raise') stops at the line.";
  } else if (is_asked) {
    finding.fix =
        "Look for a division by 0, a log or root of a negative number, an overflow, or a time step "
        "that is too large.\n`gpudoctor watch --why wrong` finds unset memory and races, which "
        "also give NaN.";
  } else if (scope.reads_log()) {
    finding.fix = "`gpudoctor watch --why nan -- PROGRAM` finds the operation that made it.";
  }
  scope.report(std::move(finding), event->time);
}

void report_buffers(ProcessScope& scope) {
  for (const Comparison* comparison : open_mismatches(scope)) {
    // An element that no thread wrote is sampled as NaN too.
    if (significand_bits(comparison->element_type) == 0 || comparison->unchanged > 0U ||
        comparison->depends_on_poison || comparison->samples.empty() ||
        std::ranges::any_of(comparison->samples,
                            [](const ValueSample& sample) { return sample.actual.has_value(); }))
      continue;
    Finding finding{
        .summary = fmt::format("'{}' holds infinities or NaN where its reference does not",
                               comparison->buffer),
        .facts = {fact_of(*comparison)},
        .fix =
            "Trace the first wrong element: look for an overflow, as in exp, or a division by 0.\n"
            "Check that each input has a \"fill\", because a buffer without one starts as NaN."};
    point_at_only_kernel(scope.process, finding);
    scope.claim(*comparison);
    scope.report(std::move(finding), end_of_run);
  }
}

void check_non_finite(ProcessScope& scope) {
  report_buffers(scope);
  const auto has_origin = [&](const Process& process) {
    const auto& origin = process.non_finite;
    // Programs often mean a single minus infinity, as the log of 0.
    return origin &&
           (!origin->read_infinity || std::ranges::any_of(scope.run.processes, printed_infinity));
  };
  if (const auto& origin = scope.process.non_finite; origin && has_origin(scope.process))
    return report_origin(scope, *origin);
  if (scope.has_reported(device_assert) || std::ranges::any_of(scope.run.processes, has_origin))
    return;
  if (report_events(scope, {{EventKind::values_not_finite,
                             {"the program's values became infinite or NaN"}}}) == nullptr)
    report_printed_nan(scope);
}

}  // namespace

const Cause non_finite{
    .id = "non-finite",
    .category = Category::results,
    .split_from = &wrong_result,
    .rule = check_non_finite,
    .fix =
        "If it computes in float16, which ends at 65504, use bfloat16 or float32.\n"
        "In training, lower the learning rate, and check the data for NaN.",
};

}  // namespace gpudoctor::diagnosis
