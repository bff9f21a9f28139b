#include "scenario/verification.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/diagnose.hpp"
#include "model/describe.hpp"
#include "model/times.hpp"
#include "scenario/scenario.hpp"

namespace gpudoctor::scenario {
namespace {

bool lists(const std::vector<std::string>& ids, const Finding& finding) {
  return std::ranges::any_of(ids, [&](const std::string& id) { return finding.has_id(id); });
}

/// Empty if the fix ran to its end at full size, with no error or warning.
std::string why_not_verified(const Outcome& outcome) {
  const auto grave = std::ranges::find_if(
      outcome.findings, [](const Finding& finding) { return finding.severity > Severity::note; });
  if (grave != outcome.findings.end()) return "the fix itself shows " + grave->id;
  if (!outcome.program_exit || !outcome.program_exit->succeeded())
    return "the fix did not run to its end";
  return outcome.timings.projected ? "the fix ran only at a smaller size" : "";
}

bool was_checked(const VariantRecord& record, const Outcome& outcome) {
  return outcome.values_checked > 0 && std::ranges::none_of(record.runs, [](const Evidence& run) {
           return run.observations.comparisons.empty();
         });
}

SweepPoint sweep_point(std::span<const Evidence> runs) {
  const Outcome outcome = summarise(runs, diagnosis::diagnose(runs));
  SweepPoint point{.failed = !outcome.program_exit || !outcome.program_exit->succeeded(),
                   .timings = times_of(runs.first(1)),
                   .free_min_bytes = outcome.memory.free_min_bytes};
  for (const auto& [name, value] : runs.front().swept) point.values.push_back(value);
  for (const Finding& finding : outcome.findings) {
    point.failed = point.failed || finding.severity == Severity::error;
    if (std::ranges::count(point.causes, finding.id) == 0) point.causes.push_back(finding.id);
  }
  return point;
}

std::optional<SweepTable> sweep_table(std::span<const Evidence> runs) {
  if (runs.empty() || runs.front().swept.empty()) return {};
  SweepTable table;
  for (const auto& [name, value] : runs.front().swept) table.parameters.push_back(name);
  const auto is_on_other_axes = [&](const Evidence& run) {
    return run.swept.size() != table.parameters.size();
  };
  if (std::ranges::any_of(runs, is_on_other_axes)) return {};
  for (auto first = runs.begin(); first != runs.end();) {
    const auto end =
        std::find_if(first + 1, runs.end(), [](const Evidence& run) { return !run.is_rerun(); });
    // A point that was not examined neither passed nor failed.
    if (first->not_examined.empty()) table.points.push_back(sweep_point({first, end}));
    first = end;
  }
  return table.points.empty() ? std::nullopt : std::optional(std::move(table));
}

void name_unexamined_points(const VariantRecord& record, Outcome& outcome) {
  std::string points;
  for (const Evidence& run : record.runs) {
    if (run.swept.empty() || run.is_rerun() || run.not_examined.empty()) continue;
    const bool one_parameter = run.swept.size() == 1;
    if (!points.empty()) points += one_parameter ? ", " : "; ";
    points +=
        one_parameter ? fmt::format("{}", run.swept.begin()->second) : describe_point(run.swept);
  }
  if (!points.empty())
    outcome.caveats.push_back(fmt::format("Not examined, and left out of the sweep: {}.", points));
}

/// The first expected cause that was not found, or null.
const std::string* first_absent(const VariantPlan& plan, const Outcome& outcome) {
  for (const std::string& id : plan.expected) {
    if (std::ranges::none_of(outcome.findings,
                             [&](const Finding& each) { return each.has_id(id); }))
      return &id;
  }
  return nullptr;
}

bool showed_fault(const VariantReport& variant) {
  const Outcome& outcome = variant.outcome;
  if (!variant.plan.expected.empty()) return first_absent(variant.plan, outcome) == nullptr;
  return (outcome.program_exit && !outcome.program_exit->succeeded()) ||
         std::ranges::any_of(outcome.findings, [](const Finding& finding) {
           return finding.severity > Severity::note;
         });
}

/// The first point at which the broken variant's sweep failed and the fix was not run, or empty.
Values untried_failure(const VariantReport& broken, const VariantRecord& fix) {
  if (!broken.sweep) return {};
  for (const SweepPoint& failure : broken.sweep->points) {
    Values point;
    for (const std::string& name : broken.sweep->parameters)
      point.emplace(name, failure.values[point.size()]);
    const bool tried = std::ranges::any_of(fix.runs, [&](const Evidence& run) {
      Values used = run.swept;
      used.insert(fix.plan.parameters.begin(), fix.plan.parameters.end());
      return std::ranges::includes(used, point);
    });
    if (failure.failed && !tried) return point;
  }
  return {};
}

/// A fix proves nothing unless the fault showed without it. Empty if it did show.
std::string why_nothing_to_verify(const ScenarioReport& scenario, const VariantRecord& fix) {
  const std::string& name = fix.plan.fixes;
  const auto broken = std::ranges::find_if(
      scenario.variants, [&](const VariantReport& variant) { return variant.plan.name == name; });
  if (broken == scenario.variants.end() || broken->status == Status::skipped) {
    return fmt::format(
        "'{}' was not examined, so its fix is not verified. Run both variants together.", name);
  }
  if (!showed_fault(*broken)) {
    return fmt::format(
        "the fault did not show in '{}', so its fix is not verified. Find a size that shows the "
        "fault with --sweep.",
        name);
  }
  const Values point = untried_failure(*broken, fix);
  if (point.empty()) return "";
  return fmt::format(
      "the fault showed at {}, and the fix was not run there. Give both variants the "
      "same sweep.",
      describe_point(point));
}

void verify_fix(const ScenarioReport& scenario, const VariantRecord& record, VariantReport& fix) {
  if (record.plan.fixes.empty() || fix.status == Status::skipped ||
      !why_not_verified(fix.outcome).empty())
    return;
  if (const std::string why = why_nothing_to_verify(scenario, record); !why.empty()) {
    fix.outcome.caveats.push_back("Nothing to verify: " + why);
  } else if (!was_checked(record, fix.outcome)) {
    fix.outcome.caveats.emplace_back(
        "The fix ran, but nothing checked its result, so it is not verified.");
  } else {
    fix.verified = true;
  }
}

/// Empty when the variant did as it should.
std::string why_failed(const VariantPlan& plan, const Outcome& outcome, const Gate& gate) {
  const auto& findings = outcome.findings;
  if (const std::string* id = first_absent(plan, outcome))
    return *id + " was expected, and not found";
  for (const Finding& finding : findings) {
    if (gate.fails(finding))
      return finding.id + (plan.experiment ? " was found" : " was not expected");
  }
  const bool explained = std::ranges::any_of(
      findings, [](const Finding& finding) { return finding.severity == Severity::error; });
  const auto& exit = outcome.program_exit;
  if (explained || !exit || exit->succeeded()) return "";
  return exit->code
             ? fmt::format("the program exited with {}, and no GPU cause explains it", *exit->code)
             : fmt::format("the program died of signal {}, and no GPU cause explains it",
                           exit->signal.value_or(0));
}

VariantReport verify_variant(const VariantRecord& record, const Gate& gate) {
  const VariantPlan& plan = record.plan;
  VariantReport report{.plan = plan,
                       .outcome = summarise(record.runs, diagnosis::diagnose(record.runs)),
                       .sweep = sweep_table(record.runs)};
  name_unexamined_points(record, report.outcome);
  report.outcome.timings.wall_comparable =
      !plan.single_kernel && std::ranges::all_of(record.runs, [](const Evidence& run) {
        return run.is_rerun() || run.succeeded();
      });
  gate.mark_ignored(report.outcome.findings);
  for (Finding& finding : report.outcome.findings)
    finding.expected = lists(plan.expected, finding) || lists(plan.allowed, finding);

  const bool found_error = std::ranges::find(report.outcome.findings, Severity::error,
                                             &Finding::severity) != report.outcome.findings.end();
  report.reason = record.runs.empty() ? "no run of it was recorded"
                  : found_error       ? ""
                                      : report.outcome.not_examined;
  if (!plan.skipped.empty()) report.reason = plan.skipped;
  if (!report.reason.empty()) return report;

  report.reason = why_failed(plan, report.outcome, gate);
  if (report.reason.empty() && !plan.experiment && !plan.fixes.empty())
    report.reason = why_not_verified(report.outcome);
  report.status = report.reason.empty() ? Status::passed : Status::failed;
  return report;
}

}  // namespace

ScenarioReport verify(const ScenarioRecord& record, const Gate& gate) {
  ScenarioReport report{record.name, record.summary, record.background};
  std::size_t fixes = 0;
  std::size_t verified = 0;
  for (const VariantRecord& variant : record.variants) {
    report.variants.push_back(verify_variant(variant, gate));
    verify_fix(report, variant, report.variants.back());
    fixes += variant.plan.fixes.empty() ? 0 : 1;
    verified += report.variants.back().verified ? 1 : 0;
  }
  report.fix_verified = fixes > 0 && verified == fixes;
  return report;
}

}  // namespace gpudoctor::scenario
