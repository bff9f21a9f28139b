#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "diagnosis/causes.hpp"
#include "diagnosis/communicators.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/job.hpp"
#include "diagnosis/stalled_ranks.hpp"
#include "model/describe.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

std::string fix_for_wait(const Process& process) {
  switch (wait_of(process)) {
    case Wait::data_loader:
      return "The worker never delivers its batch. Give this read or wait a timeout, and pass "
             "DataLoader(timeout=60) to fail in place of hanging.\n"
             "A worker that waits for a lock may have inherited it through fork: pass "
             "multiprocessing_context='spawn', or try num_workers=0.";
    case Wait::stopped:
      return fmt::format("Let it go on with `kill -CONT {}`, or leave the debugger that holds it.",
                         process.id.pid.value_or(0));
    case Wait::input:
      return "Answer the prompt, or remove the input() or breakpoint() at this line.";
    case Wait::lock:
    case Wait::queue:
    case Wait::thread:
    case Wait::child:
    case Wait::pipe:
      return "Find the thread or process that should release or answer it; -v shows where each is. "
             "Give this wait a timeout, and remove any lock file that a killed run has left.";
    case Wait::file:
      return "Check that the file's disk or mount answers, and that a pipe has its other end. Copy "
             "the data to a local disk if it is on a network.";
    case Wait::socket:
      return "Check that the other end is alive and reachable, and give this call a timeout.";
    case Wait::sleep:
      return "Look at what this loop or sleep waits for, and give it a limit.";
    case Wait::gpu:
      return "If the kernel should have ended, look for a loop whose condition never changes or a "
             "wait for a flag. `watch --hang-after` reports such kernels.";
    case Wait::importing:
    case Wait::compiling:
    case Wait::checkpoint:
    case Wait::computing:
      return "If this should take that long, raise --stall-after. Otherwise look for a loop at "
             "this line that never ends; `gpudoctor status PID` shows whether it moves.";
    case Wait::rendezvous:
      return "Check that every rank was started, and that each can reach MASTER_ADDR.";
    case Wait::collective:
    case Wait::unknown:
      break;
  }
  return std::string(stall.fix);
}

/// It may only be slow.
bool is_at_work(const Process& process) {
  const Wait wait = wait_of(process);
  if (wait == Wait::file) return main_thread(process)->system_call == "write";
  if (wait == Wait::data_loader) {
    return std::ranges::any_of(process.stacks.workers, [](const Worker& worker) {
      return is_loading_data(worker.main_thread) && wait_of(worker.main_thread) == Wait::computing;
    });
  }
  if (wait == Wait::child) {
    return std::ranges::any_of(process.stacks.workers, [](const Worker& worker) {
      return worker.main_thread.state == thread_state::running;
    });
  }
  return wait == Wait::importing || wait == Wait::compiling || wait == Wait::checkpoint ||
         wait == Wait::computing;
}

/// Adds one row for the threads that do the same at the same line.
void add_thread(Finding& finding, std::vector<Waiting>& rows, const ProcessId& id, const char* part,
                std::int64_t number, const Thread& thread) {
  constexpr std::size_t most_rows = 3;
  const Waiting row{{id}, part, {number}, describe_wait(thread), thread.site.frame()};
  const auto same = std::ranges::find_if(rows, [&](const Waiting& other) {
    return other.part == row.part && other.what == row.what &&
           describe(*other.at) == describe(*row.at);
  });
  if (same != rows.end()) return same->ids.push_back(number);
  if (rows.size() == most_rows) return;
  rows.push_back(row);
  add_related(finding, location_of(Role::wait, thread.site));
}

bool is_in_own_code(const Thread& thread) {
  return std::ranges::any_of(thread.site.stack,
                             [](const Frame& frame) { return frame.owner == owner::user; });
}

/// Adds the workers and threads for which the main thread may be waiting.
void add_helpers(Finding& finding, const Process& process) {
  const Wait wait = wait_of(process);
  std::vector<Waiting> rows;
  for (const auto& [pid, thread] : process.stacks.workers) {
    const bool is_awaited = wait == Wait::data_loader
                                ? is_loading_data(thread) || thread.state == thread_state::stopped
                                : wait == Wait::child || wait == Wait::pipe ||
                                      (wait == Wait::queue && is_in_own_code(thread));
    if (!is_awaited) continue;
    if (wait == Wait::data_loader && rows.empty() && is_loading_data(thread)) {
      finding.summary += ", which " + describe_wait(thread);
      add_related(finding, std::exchange(finding.location, location_of(Role::wait, thread.site)));
    }
    add_thread(finding, rows, process.id, "worker", pid, thread);
  }
  if (wait == Wait::data_loader && rows.empty()) {
    finding.facts.emplace_back(
        Remark{"workers", "none is loading a batch; one may have died, or /dev/shm may be full"});
  }
  for (const Thread& thread : process.stacks.threads) {
    if (&thread != &process.stacks.threads.front() && &thread != main_thread(process) &&
        is_in_own_code(thread))
      add_thread(finding, rows, process.id, "thread", thread.id, thread);
  }
  finding.facts.insert(finding.facts.end(), rows.begin(), rows.end());
}

/// "3, 8-11" for the ranks of which nothing was recorded.
std::string unrecorded_ranks(const JobScope& job) {
  std::set<int> seen;
  int size = 0;
  for (const ProcessScope* scope : job.processes) {
    const Process& process = scope->process;
    if (!process.recorded || process.id.rank < 0) continue;
    seen.insert(*process.id.rank);
    size = std::max(size, process.job_size.value_or(0));
  }
  return absent_ranks(std::vector<int>(seen.begin(), seen.lower_bound(size)), size);
}

/// The ranks that are not waiting for others, and so hold them up.
Ranks not_waiting(const JobScope& job, const Ranks& stalled) {
  Ranks free;
  std::ranges::copy_if(stalled, std::back_inserter(free),
                       [](const ProcessScope* scope) { return !waits_for_peers(scope->process); });
  if (!free.empty()) return free;
  std::set<int> seen;
  for (const ProcessScope* scope : stalled) seen.insert(scope->process.id.rank.value_or(-1));
  std::ranges::copy_if(job.processes, std::back_inserter(free), [&](const ProcessScope* scope) {
    const Process& process = scope->process;
    return process.recorded && process.id.rank && seen.insert(*process.id.rank).second;
  });
  return free;
}

/// Every rank that we see waits for another.
void blame_the_unseen(const JobScope& job, const Ranks& stalled, Finding& finding) {
  finding.confidence = Confidence::likely;
  const std::string absent = unrecorded_ranks(job);
  if (absent.empty()) {
    finding.summary += ": every rank waits for the others";
    finding.fix =
        "Check that the calls at these lines match, and that each send has its receive. gpudoctor "
        "found no difference, but it does not record sends, Gloo or MPI.\n"
        "Look at the links between the ranks: run with NCCL_DEBUG=INFO, read `dmesg` for Xid "
        "lines, and try NCCL_P2P_DISABLE=1 or NCCL_IB_DISABLE=1.";
    return;
  }
  finding.summary += fmt::format(": {} {} for ranks that are not recorded here",
                                 describe(ids_of(stalled)), stalled.size() == 1 ? "waits" : "wait");
  finding.facts.emplace_back(Remark{"unseen", "ranks " + absent});
  finding.fix =
      "Give the recordings of all ranks to `gpudoctor explain`; --record rank-%r.rec keeps them up "
      "to date while the job runs. If a rank has none, look at its machine first.";
}

/// Its machine or its `watch` has died.
bool has_old_recording(const ProcessScope& scope, const ProcessScope& other) {
  constexpr std::uint64_t too_old_ns = 30'000'000'000;
  const auto& activity = scope.process.activity;
  return !scope.run.exit && activity && other.process.activity &&
         activity->seen_ns + too_old_ns < other.process.activity->seen_ns;
}

void blame(const Ranks& group, const Ranks& others, Finding& finding) {
  const ProcessScope& scope = *group.front();
  const bool is_alone = group.size() == 1 && others.empty() && !scope.process.id.rank;
  const std::string who = is_alone ? "the program" : describe(ids_of(group));
  const Waiting row = fact_of(group);
  finding.summary += fmt::format(": {}{} {}", group.size() > 1 ? "each of " : "", who, row.what);
  finding.location = last_known_place(scope.process);
  finding.fix = fix_for_wait(scope.process);
  finding.facts.emplace_back(row);
  if (main_thread(scope.process) != nullptr) return add_helpers(finding, scope.process);
  if (others.empty() || !scope.process.stacks.threads.empty()) return;
  finding.summary = fmt::format("{} fell behind, and the other ranks wait for it", who);
  if (has_old_recording(scope, *others.front())) {
    finding.summary =
        fmt::format("the recording of {} stopped, and the other ranks wait for it", who);
    finding.fix =
        "Look at that rank's machine first: it may have crashed, or lost its disk or network.";
  }
}

/// A pool of processes waits for ever for the result of a worker that was killed.
void add_dead_worker(const JobScope& job, const Process& waiting, Finding& finding) {
  constexpr std::array for_another{Wait::child, Wait::queue, Wait::pipe, Wait::thread, Wait::lock};
  if (std::ranges::count(for_another, wait_of(waiting)) == 0) return;
  const Ranks current = current_processes(job);
  const auto dead = std::ranges::find_if(current, [](const ProcessScope* scope) {
    return has_died(scope->process) && scope->process.stacks.threads.empty();
  });
  if (dead == current.end()) return;
  finding.facts.emplace_back(fact_of(Ranks{*dead}));
  finding.fix =
      "If it waits for the process that was killed, find out why that died: `dmesg | grep -i "
      "'killed process'` shows a lack of host memory.\n" +
      finding.fix;
}

/// A program that exits by itself was not stuck, whatever its code.
bool chose_exit_code(const Evidence& run) {
  constexpr int passed_on_signal = 128;
  return run.exit && run.exit->code && *run.exit->code < passed_on_signal;
}

/// A rank went on by itself into an error that no wait can cause, and its launcher ended the
/// others.
bool ended_in_other_error(const JobScope& job, const Ranks& stalled) {
  const auto is_independent = [](const Candidate& other) {
    constexpr std::array may_follow{Category::hang, Category::killed, Category::waiting,
                                    Category::unexplained};
    return other.finding.severity == Severity::error && !other.ambiguous &&
           std::ranges::count(may_follow, other.category) == 0 &&
           other.cause != &collective_network && other.cause != &driver_stuck;
  };
  const auto has_failed = [](const ProcessScope* scope) {
    return chose_exit_code(scope->run) && !scope->run.told_to_stop &&
           scope->process.activity->exit_code.value_or(0) != 0;
  };
  return std::ranges::any_of(stalled, has_failed) &&
         std::ranges::none_of(
             stalled, [](const ProcessScope* scope) { return has_timed_out(scope->process); }) &&
         std::ranges::any_of(job.processes, [&](ProcessScope* scope) {
           return std::ranges::any_of(scope->candidates(), is_independent);
         });
}

Severity severity_of(const JobScope& job, const Ranks& stalled, const Ranks& odd) {
  if (ended_in_other_error(job, stalled)) return Severity::note;
  const Evidence& run = stalled.front()->run;
  const bool others_wait = std::ranges::any_of(
      stalled, [](const ProcessScope* scope) { return waits_for_peers(scope->process); });
  // A server or a notebook is often idle, and nobody has said that this job should not be.
  const bool holds_others_up = others_wait && (!odd.empty() || unrecorded_ranks(job).empty());
  if (run.stall && !run.stall->passed_limit && !holds_others_up) return Severity::note;
  if (!run.exit) {
    const bool may_be_slow =
        !odd.empty() && std::ranges::all_of(odd, [&](const ProcessScope* scope) {
          const auto& activity = scope->process.activity;
          const bool uses_gpu = activity && !activity->ended_ns && !is_stalled(*scope) &&
                                !has_old_recording(*scope, *stalled.front());
          return uses_gpu || is_at_work(scope->process);
        });
    return may_be_slow ? Severity::warning : Severity::error;
  }
  const bool chose_code = chose_exit_code(run);
  const bool exited = std::ranges::all_of(stalled, [&](const ProcessScope* scope) {
    const Process& process = scope->process;
    return process.activity && (process.activity->exit_code || (chose_code && !process.id.rank));
  });
  return exited && !others_wait && !run.told_to_stop ? Severity::note : Severity::error;
}

/// `lags` is empty for a stall that is over.
Finding describe_stall(const JobScope& job, const Ranks& stalled, std::span<const Lag> lags,
                       Ranks& odd) {
  odd = furthest_behind(lags);
  // A rank that is behind may itself wait for one that is busy.
  if (std::ranges::all_of(odd, [](const ProcessScope* scope) {
        return main_thread(scope->process) != nullptr && waits_for_peers(scope->process);
      })) {
    if (Ranks free = not_waiting(job, stalled); !free.empty()) odd = std::move(free);
  }
  if (!odd.empty()) odd = group_by_place(odd).front();
  const std::set<const ProcessScope*> named(odd.begin(), odd.end());
  Ranks others = stalled;
  std::erase_if(others, [&](const ProcessScope* scope) { return named.contains(scope); });

  const auto& period = stalled.front()->run.stall;
  Finding finding{.summary =
                      period ? "no GPU work for " + format_age(period->ms) : "the job is stuck"};
  if (odd.empty()) {
    blame_the_unseen(job, stalled, finding);
    finding.location = last_known_place(group_by_place(stalled).front().front()->process);
  } else {
    blame(odd, others, finding);
    add_dead_worker(job, odd.front()->process, finding);
  }
  const auto lag = std::ranges::find_if(lags, [&](const Lag& each) {
    return std::ranges::any_of(each.behind,
                               [&](const Member& member) { return named.contains(member.scope); });
  });
  if (lag != lags.end()) {
    finding.facts.emplace_back(fact_of(lag->ahead, lag->number));
    add_related(finding, location_of(Role::wait, lag->ahead.front().site(lag->number)));
  }
  add_places(finding, others);
  return finding;
}

void note_past_stall(JobScope& job) {
  Ranks paused;
  std::ranges::copy_if(job.processes, std::back_inserter(paused), [](const ProcessScope* scope) {
    return scope->run.stall && scope->process.activity && !scope->process.stacks.threads.empty();
  });
  if (paused.empty()) return;
  Ranks odd;
  Finding finding = describe_stall(job, paused, {}, odd);
  finding.severity = Severity::note;
  finding.summary = fmt::format("the job did no GPU work for {}, and then went on",
                                format_age(paused.front()->run.stall->ms));
  finding.fix = "If that pause is expected, raise --stall-after.";
  paused.front()->report(std::move(finding), end_of_run).finding.process =
      (odd.empty() ? paused : odd).front()->process.id;
}

void check_stall(JobScope& job) {
  if (std::ranges::any_of(job.processes, [](const ProcessScope* scope) {
        return scope->has_reported(collective_mismatch);
      }))
    return;
  std::vector<Lag> lags = lags_in(job);
  const auto is_stuck = [](const ProcessScope* scope) {
    return is_stalled(*scope) || (scope->process.activity && has_timed_out(scope->process));
  };
  std::erase_if(lags, [&](const Lag& lag) {
    return std::ranges::none_of(lag.ahead, is_stuck, &Member::scope);
  });
  Ranks stalled;
  std::ranges::copy_if(job.processes, std::back_inserter(stalled), is_stuck);
  // Without stacks or a rank that is behind, a timeout has said all that there is to say.
  if (lags.empty() &&
      std::ranges::none_of(stalled, [](const ProcessScope* scope) { return is_stalled(*scope); }))
    return note_past_stall(job);

  Ranks odd;
  Finding finding = describe_stall(job, stalled, lags, odd);
  finding.severity = severity_of(job, stalled, odd);
  if (std::ranges::any_of(stalled,
                          [](const ProcessScope* scope) { return has_timed_out(scope->process); }))
    finding.split_from = collective_timeout.id;
  ProcessScope& subject = *(odd.empty() ? stalled : odd).front();
  // A rank that has ended may have its finding already: it was killed, or it raised an exception.
  const bool is_effect = has_error_finding(subject) ||
                         (!is_stuck(&subject) && (subject.has_reported(process_killed) ||
                                                  subject.has_reported(collective_timeout)));
  Candidate& candidate =
      subject.report(std::move(finding), is_effect ? end_of_run : time_of_stall(subject));
  if (is_effect) candidate.category = Category::waiting;
}

}  // namespace

const Cause stall{
    .id = "stall",
    .category = Category::hang,
    .rule = check_stall,
    .fix =
        "Find out what this rank does after this line: `watch --stall-after 60s` shows its stacks "
        "while it is stuck, and so does `gpudoctor status PID`.",
    .no_faulty_kernel = true,
};

}  // namespace gpudoctor::diagnosis
