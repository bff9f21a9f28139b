#include "report/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/text.hpp"
#include "model/units.hpp"
#include "report/phrases.hpp"
#include "report/summary.hpp"

namespace gpudoctor::report {
namespace {

using Result = Verdict::Result;
using Subject = Report::Subject;

std::size_t count_variants(const Report& report, Status status) {
  std::size_t count = 0;
  for (const ScenarioReport& scenario : report.scenarios)
    count += std::ranges::count(scenario.variants, status, &VariantReport::status);
  return count;
}

/// A recording of a killed program says nothing of what the program would have met next.
std::string why_cut_short(const Report& report) {
  const Outcome& outcome = report.outcome;
  const bool explained = std::ranges::any_of(outcome.findings, [](const Finding& finding) {
    return finding.severity == Severity::error && !finding.ignored;
  });
  if (report.subject != Subject::evidence || !outcome.killed_by || explained) return "";
  return fmt::format("the program was killed by {} before it finished",
                     signal_name(*outcome.killed_by));
}

bool has_failure(const Report& report) {
  const Gate& gate = report.gate;
  const auto& differences = report.differences;
  return count_variants(report, Status::failed) > 0 ||
         std::ranges::any_of(own_findings(report),
                             [&](const Finding& one) { return gate.fails(one); }) ||
         (differences && (!differences->broken.empty() ||
                          std::ranges::any_of(differences->changes, &Change::over_threshold) ||
                          (!differences->outliers.empty() && outliers_fail(gate))));
}

}  // namespace

std::string_view to_string(Result result) {
  constexpr std::array<std::string_view, 3> names{"passed", "failed", "not examined"};
  return names.at(static_cast<std::size_t>(result));
}

Verdict verdict_of(const Report& report) {
  constexpr int exit_failed = 1;
  constexpr int exit_not_examined = 3;
  const auto& exit = report.outcome.program_exit;
  const std::size_t skipped = count_variants(report, Status::skipped);
  Verdict verdict{
      .not_examined = joined({report.outcome.not_examined, why_cut_short(report),
                              skipped > 0 ? counted(skipped, "variant") + " skipped" : ""},
                             "; "),
      .program_failed = report.subject == Subject::program && exit && !exit->succeeded()};
  const bool examined = verdict.not_examined.empty();
  // If no scenario could be run, the findings only say why.
  const bool never_ran =
      report.subject == Subject::scenarios && report.scenarios.empty() && !examined;
  if (verdict.program_failed) {
    verdict.result = Result::failed;
    verdict.exit_code = exit->code.value_or(128 + exit->signal.value_or(0));
  } else if (!never_ran && has_failure(report)) {
    verdict.result = Result::failed;
    verdict.exit_code = exit_failed;
  } else if (!examined) {
    verdict.result = Result::not_examined;
    // With --fail-on never, the user has chosen to accept whatever the probe found.
    const bool accepted = report.subject == Subject::machine && !report.gate.fail_on;
    verdict.exit_code = accepted ? 0 : exit_not_examined;
  }
  return verdict;
}

bool outliers_fail(const Gate& gate) { return gate.fails({.severity = Severity::warning}); }

}  // namespace gpudoctor::report
