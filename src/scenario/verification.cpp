#include "scenario/verification.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/diagnose.hpp"

namespace gpudoctor::scenario {
namespace {

bool lists(const std::vector<std::string>& ids, const Finding& finding) {
  return std::ranges::any_of(ids, [&](const std::string& id) { return finding.has_id(id); });
}

/// Empty when the fix did the whole work, and did it right.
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
  SweepPoint point{.value = runs.front().swept.begin()->second,
                   .failed = !outcome.program_exit || !outcome.program_exit->succeeded(),
                   .timings = outcome.timings,
                   .free_min_bytes = outcome.memory.free_min_bytes};
  point.timings.wall_ms = runs.front().wall_ms;
  for (const Finding& finding : outcome.findings) {
    point.failed = point.failed || finding.severity == Severity::error;
    if (std::ranges::count(point.causes, finding.id) == 0) point.causes.push_back(finding.id);
  }
  return point;
}

std::optional<SweepTable> sweep_table(std::span<const Evidence> runs) {
  if (runs.empty() ||
      std::ranges::any_of(runs, [](const Evidence& run) { return run.swept.empty(); }))
    return {};
  SweepTable table{runs.front().swept.begin()->first};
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
  std::vector<double> values;
  for (const Evidence& run : record.runs) {
    if (!run.swept.empty() && !run.is_rerun() && !run.not_examined.empty())
      values.push_back(run.swept.begin()->second);
  }
  if (!values.empty())
    outcome.caveats.push_back(
        fmt::format("Not examined, and left out of the sweep: {}.", fmt::join(values, ", ")));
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

/// A fix proves nothing where the fault that it cures did not show.
void doubt_fix_of_absent_fault(const ScenarioReport& scenario, VariantReport& fix) {
  for (const VariantReport& broken : scenario.variants) {
    if (!fix.verified || broken.plan.name != fix.plan.fixes ||
        first_absent(broken.plan, broken.outcome) == nullptr)
      continue;
    fix.verified = false;
    fix.outcome.caveats.emplace_back("The fault did not show, so its fix is not verified.");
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
  const std::string unverified = plan.fixes.empty() ? "" : why_not_verified(report.outcome);
  report.verified = !plan.fixes.empty() && unverified.empty();
  if (report.verified && !was_checked(record, report.outcome)) {
    report.verified = false;
    report.outcome.caveats.emplace_back(
        "The fix ran, but nothing checked its result, so it is not verified.");
  }
  if (report.reason.empty() && !plan.experiment) report.reason = unverified;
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
    doubt_fix_of_absent_fault(report, report.variants.back());
    fixes += variant.plan.fixes.empty() ? 0 : 1;
    verified += report.variants.back().verified ? 1 : 0;
  }
  report.fix_verified = fixes > 0 && verified == fixes;
  return report;
}

}  // namespace gpudoctor::scenario
