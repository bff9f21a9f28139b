#include "diagnosis/diagnose.hpp"

#include <algorithm>

#include "diagnosis/advice.hpp"
#include "diagnosis/ranking.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/waiting_ranks.hpp"

namespace gpudoctor::diagnosis {
namespace {

struct Rule {
  std::string id;
  void (*apply)(ProcessScope&);
};

std::string hyphenated(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

const std::vector<Rule>& rules() {
#define GPUDOCTOR_RULE_ENTRY(name) {hyphenated(#name), name},
  static const std::vector<Rule> all{GPUDOCTOR_RULES(GPUDOCTOR_RULE_ENTRY)};
#undef GPUDOCTOR_RULE_ENTRY
  return all;
}

/// Only the points of a sweep and reruns bear on one another.
bool is_series(std::span<const Evidence> runs) {
  return std::ranges::any_of(
      runs, [](const Evidence& run) { return run.is_rerun() || !run.swept.empty(); });
}

/// Ranks the claims of all these runs together.
std::vector<Finding> findings_of(const Runs& job, std::span<const Evidence> series) {
  const WaitingRanks waiting(job);
  std::vector<Candidate> claims;
  for (const Evidence* run : job) {
    for (const Process& process : run->processes) {
      ProcessScope scope(series.empty() ? std::span(run, 1) : series, *run, process);
      waiting.report_rank_that_left(scope);
      for (const Rule& rule : rules()) {
        scope.begin_rule(rule.id);
        rule.apply(scope);
      }
      waiting.name_silent_ranks(scope);
      std::ranges::move(scope.claims(), std::back_inserter(claims));
    }
  }
  std::vector<Finding> findings = rank(std::move(claims));
  if (findings.empty()) return findings;
  const auto own = std::ranges::find_if(job, [&](const Evidence* run) {
    return std::ranges::find(run->processes, findings.front().process, &Process::id) !=
           run->processes.end();
  });
  flag_misleading_advice(own == job.end() ? *job.front() : **own, findings.front());
  return findings;
}

}  // namespace

std::vector<Finding> diagnose(std::span<const Evidence> runs) {
  const auto series = is_series(runs) ? runs : std::span<const Evidence>{};
  const Runs job = series.empty() ? runs_of_one_job(runs) : Runs{};
  std::vector<Finding> findings = findings_of(job, {});
  for (const Evidence& run : runs) {
    if (run.is_rerun() || std::ranges::binary_search(job, &run)) continue;
    std::vector<Finding> point = findings_of({&run}, series);
    if (!job.empty()) drop_echoes(findings, point);
    add_sweep_point(findings, std::move(point));
  }
  return findings;
}

std::vector<std::string> cause_ids() {
  std::vector<std::string> ids;
  for (const Rule& rule : rules()) ids.push_back(rule.id);
  return ids;
}

}  // namespace gpudoctor::diagnosis
