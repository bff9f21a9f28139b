#include "report/brief.hpp"

#include <algorithm>

namespace gpudoctor::report {
namespace {

/// A log's lines do not say which error they name, so any of them may be about this one.
bool may_mention(const Finding& finding, const CallError& error) {
  return std::ranges::any_of(finding.facts, [&](const Fact& fact) {
    const auto* call = std::get_if<FailedCall>(&fact);
    return call != nullptr ? call->name == error.name
                           : std::holds_alternative<LogLine>(fact) && error.printed;
  });
}

void trim(Outcome& outcome) {
  std::erase_if(outcome.findings, [](const Finding& finding) { return finding.routine; });
  std::erase_if(outcome.errors, [&](const CallError& error) {
    return std::ranges::none_of(outcome.findings,
                                [&](const Finding& each) { return may_mention(each, error); });
  });
}

}  // namespace

Report without_routine_failures(Report report) {
  trim(report.outcome);
  for (ScenarioReport& scenario : report.scenarios) {
    for (VariantReport& variant : scenario.variants) trim(variant.outcome);
  }
  return report;
}

}  // namespace gpudoctor::report
