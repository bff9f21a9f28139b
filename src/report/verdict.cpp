#include "report/verdict.hpp"

#include <algorithm>
#include <array>

#include "model/units.hpp"
#include "report/phrases.hpp"
#include "report/summary.hpp"

namespace gpudoctor::report {
namespace {

std::size_t count_variants(const Report& report, Status status) {
  std::size_t count = 0;
  for (const ScenarioReport& scenario : report.scenarios)
    count += std::ranges::count(scenario.variants, status, &VariantReport::status);
  return count;
}

bool differences_fail(const Differences& differences, const Gate& gate) {
  return !differences.broken.empty() ||
         std::ranges::any_of(differences.changes, &Change::over_threshold) ||
         (!differences.outliers.empty() && outliers_fail(gate));
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names{"passed", "failed", "not examined"};
  return names.at(static_cast<std::size_t>(verdict));
}

Verdict verdict_of(const Report& report, const Gate& gate) {
  const bool examined = why_not_examined(report).empty();
  // If no scenario could be run, the findings only say why.
  if (report.subject == Report::Subject::scenarios && report.scenarios.empty() && !examined)
    return Verdict::not_examined;
  const bool failed = count_variants(report, Status::failed) > 0 || program_failed(report) ||
                      std::ranges::any_of(own_findings(report),
                                          [&](const Finding& one) { return gate.fails(one); }) ||
                      (report.differences && differences_fail(*report.differences, gate));
  if (failed) return Verdict::failed;
  return examined ? Verdict::passed : Verdict::not_examined;
}

bool outliers_fail(const Gate& gate) { return gate.fails({.severity = Severity::warning}); }

bool program_failed(const Report& report) {
  const auto& exit = report.outcome.program_exit;
  return report.subject == Report::Subject::program && exit && !exit->succeeded();
}

std::string why_not_examined(const Report& report) {
  const std::size_t skipped = count_variants(report, Status::skipped);
  return joined(
      {report.outcome.not_examined, skipped > 0 ? counted(skipped, "variant") + " skipped" : ""},
      "; ");
}

}  // namespace gpudoctor::report
