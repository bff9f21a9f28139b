#include "diagnosis/waiting_ranks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/clues.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::string_view cause = "collective-timeout";

/// When the process first timed out, or at_the_end.
std::uint64_t timed_out_at(const Process& process) {
  const auto event =
      std::ranges::find(process.events, EventKind::collective_timed_out, &Event::kind);
  return event == process.events.end() ? at_the_end : event->order;
}

std::optional<Clue> silent_clue(const std::set<int>& waiting, int job_size) {
  constexpr std::ptrdiff_t most_named = 4;
  if (waiting.size() < 2) return {};
  // Where only some of the job is at hand, its last ranks may just be elsewhere.
  const bool whole = job_size > *waiting.rbegin() && job_size - std::ssize(waiting) <= most_named;
  const int end = whole ? job_size : *waiting.rbegin();
  if (end - std::ssize(waiting) + (whole ? 0 : 1) > most_named) return {};
  std::vector<int> silent;
  for (int rank = 0; rank < end; ++rank) {
    if (!waiting.contains(rank)) silent.push_back(rank);
  }
  if (silent.empty()) return {};
  return Clue{"silent", fmt::format("rank {} reported no timeout here: look at it first",
                                    fmt::join(silent, " and rank "))};
}

}  // namespace

WaitingRanks::WaitingRanks(const Runs& job) {
  std::set<int> waiting;
  int job_size = 0;
  for (const Evidence* run : job) {
    for (const Process& process : run->processes) {
      job_size = std::max(job_size, process.job_size.value_or(0));
      const std::uint64_t time = timed_out_at(process);
      if (time == at_the_end) continue;
      if (process.id.rank >= 0) waiting.insert(*process.id.rank);
      latest_.emplace_back(time, &process);
      std::ranges::sort(latest_, std::greater{});
      if (latest_.size() > 2) latest_.pop_back();
    }
  }
  silent_ = silent_clue(waiting, job_size);
}

void WaitingRanks::report_rank_that_left(ProcessScope& scope) const {
  const Event* exception = scope.event(EventKind::exception_raised);
  if (exception == nullptr || timed_out_at(scope.process) < exception->order) return;
  const bool others_waited = std::ranges::any_of(latest_, [&](const auto& other) {
    return other.second != &scope.process && other.first > exception->order;
  });
  if (!others_waited) return;
  scope.begin_rule(cause);
  scope.report(
      {.confidence = Confidence::likely,
       .summary = fmt::format("{} stopped on an error of its own, and the others timed out waiting",
                              describe(scope.process.id)),
       .evidence = {clue(*exception)},
       .fix = "Fix that error; a longer timeout will not help."},
      exception->order);
}

void WaitingRanks::name_silent_ranks(ProcessScope& scope) const {
  if (!silent_ || timed_out_at(scope.process) == at_the_end) return;
  auto& claims = scope.claims();
  const auto timeout = std::find_if(claims.rbegin(), claims.rend(), [](const Candidate& claim) {
    return claim.finding.id == cause;
  });
  if (timeout != claims.rend()) timeout->finding.evidence.push_back(*silent_);
}

}  // namespace gpudoctor::diagnosis
