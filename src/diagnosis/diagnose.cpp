#include "diagnosis/diagnose.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "diagnosis/advice.hpp"
#include "diagnosis/callers.hpp"
#include "diagnosis/causes.hpp"
#include "diagnosis/check_plan.hpp"
#include "diagnosis/job.hpp"
#include "diagnosis/ranking.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// The points of a sweep and their reruns are evidence for one another. Other runs are not.
bool is_series(std::span<const Evidence> runs) {
  return std::ranges::any_of(runs, [](const Evidence& run) {
    return (run.is_rerun() && !run.is_check()) || !run.swept.empty();
  });
}

std::vector<Candidate> diagnose_job(const Runs& runs, std::span<const Evidence> series) {
  JobScope job(runs, series);
  for (const Cause* cause : all_causes()) job.apply(*cause);
  std::vector<Candidate> ranked = rank(job.take_candidates());
  if (!ranked.empty()) flag_misleading_advice(ranked.front());
  for (Candidate& candidate : ranked) {
    doubt_guessed_launch(candidate);
    const bool is_fault =
        candidate.category == Category::kernel_fault || candidate.category == Category::bad_access;
    add_callers(candidate.finding, is_fault && candidate.finding.severity == Severity::error);
  }
  return ranked;
}

/// A job's log tells again what its recordings show, with less detail.
bool is_in_recordings(const Candidate& logged, std::span<const Candidate> recorded) {
  return std::ranges::any_of(recorded, [&](const Candidate& root) {
    const bool same = root.cause == logged.cause && root.subject == logged.subject &&
                      logged.finding.kernel.empty();
    return root.finding.severity >= logged.finding.severity && (same || explains(root, logged));
  });
}

/// The log of a crash tells again what its core dump shows, without the kernel.
void drop_faults_that_dumps_show(std::vector<Candidate>& all) {
  std::set<const Cause*> dumped;
  for (const Candidate& each : all) {
    if (each.finding.find<DumpedFault>() != nullptr)
      dumped.insert({each.cause, each.cause->split_from});
  }
  std::erase_if(all, [&](const Candidate& each) {
    return each.from_log && each.finding.kernel.empty() && dumped.contains(each.cause) &&
           each.finding.find<DumpedFault>() == nullptr;
  });
}

/// Separate runs give each finding once. An error stays where it first appeared. Anything milder is
/// taken from the last run, because in a sweep it is largest there.
void merge(std::vector<Candidate>& all, Candidate next) {
  const auto known =
      std::ranges::find_if(all, [&](const Candidate& other) { return is_repeat(other, next); });
  if (known == all.end()) {
    all.push_back(std::move(next));
  } else if (known->finding.severity != Severity::error &&
             next.finding.severity >= known->finding.severity) {
    *known = std::move(next);
  }
}

/// The rest of a check's run repeats the first run, or comes from the checker's side effects.
std::vector<Candidate> diagnose_check(const Evidence& run, std::string_view checker) {
  std::vector<Candidate> found = diagnose_job({&run}, {});
  std::erase_if(found, [&](const Candidate& each) { return !is_found_by(*each.cause, checker); });
  return found;
}

/// A checker's account of a mistake replaces the vaguer one of an earlier run.
void merge_check(std::vector<Candidate>& all, Candidate next) {
  std::erase_if(all, [&](const Candidate& known) {
    const bool same_fault = known.cause->sanitizer_helps && next.category == Category::bad_access;
    return next.proven && !known.proven && next.finding.severity >= known.finding.severity &&
           (known.cause == next.cause || same_fault);
  });
  merge(all, std::move(next));
}

/// Such a run leaves the verdict to the one that follows.
bool is_repeated_with_stacks(const Evidence& run, std::span<const Evidence> runs) {
  CheckPlan plan = run.checks.front();
  return !std::exchange(plan.device_stacks, true) &&
         std::ranges::any_of(runs, [&](const Evidence& other) {
           return std::ranges::count(other.checks, plan) != 0;
         });
}

std::vector<Finding> findings_of(std::vector<Candidate> candidates) {
  std::vector<Finding> findings;
  findings.reserve(candidates.size());
  for (Candidate& candidate : candidates) findings.push_back(std::move(candidate.finding));
  std::ranges::stable_sort(findings, std::greater{}, &Finding::severity);
  return findings;
}

}  // namespace

std::vector<Finding> diagnose(std::span<const Evidence> runs) {
  const auto series = is_series(runs) ? runs : std::span<const Evidence>{};
  const Runs job = series.empty() ? runs_of_one_job(runs) : Runs{};
  const std::vector<Candidate> recorded = diagnose_job(job, {});
  std::vector<Candidate> all = recorded;
  for (const Evidence& run : runs) {
    if (run.is_check() && !is_repeated_with_stacks(run, runs)) {
      for (Candidate& candidate : diagnose_check(run, run.checks.front().checker))
        merge_check(all, std::move(candidate));
    }
    if (run.is_rerun() || std::ranges::binary_search(job, &run)) continue;
    for (Candidate& candidate : diagnose_job({&run}, series)) {
      if (!is_in_recordings(candidate, recorded)) merge(all, std::move(candidate));
    }
  }
  drop_faults_that_dumps_show(all);
  // A race or an unset buffer may have made a NaN, and a NaN may have failed an assertion.
  if (std::ranges::any_of(runs, &Evidence::is_check)) {
    std::ranges::stable_sort(all, {}, [](const Candidate& each) {
      return each.cause == &device_assert ? 2 : each.cause == &non_finite ? 1 : 0;
    });
  }
  return findings_of(std::move(all));
}

std::vector<Finding> findings_of_checker(const Evidence& run, std::string_view checker) {
  return findings_of(diagnose_check(run, checker));
}

std::vector<Rerun> propose_reruns(std::span<const Evidence> runs, std::size_t index) {
  if (runs[index].questions) {
    auto plan = next_check(runs.subspan(index), diagnose(runs.subspan(index)));
    return plan ? std::vector<Rerun>{{.check = std::move(plan)}} : std::vector<Rerun>{};
  }
  const RerunScope scope{runs.first(index), runs[index], runs.subspan(index + 1)};
  std::vector<Rerun> proposals;
  for (const Cause* cause : all_causes()) {
    if (cause->next_rerun == nullptr) continue;
    if (auto rerun = cause->next_rerun(scope)) proposals.push_back(std::move(*rerun));
  }
  return proposals;
}

std::span<const Cause* const> all_causes() {
#define GPUDOCTOR_ADDRESS(name) &(name),
  static constexpr std::array all{GPUDOCTOR_CAUSES(GPUDOCTOR_ADDRESS)};
#undef GPUDOCTOR_ADDRESS
  return all;
}

const Cause* find_cause(std::string_view id) {
  const auto found = std::ranges::find(all_causes(), id, &Cause::id);
  return found == all_causes().end() ? nullptr : *found;
}

std::vector<std::string> cause_ids() {
  std::vector<std::string> ids;
  for (const Cause* cause : all_causes()) ids.emplace_back(cause->id);
  return ids;
}

}  // namespace gpudoctor::diagnosis
