#include "logs/event_table.hpp"

#include <algorithm>
#include <utility>

#include "logs/details.hpp"
#include "model/catalogue.hpp"

namespace gpudoctor::logs {
namespace {

constexpr std::size_t most_ranks = 1024;
constexpr std::size_t most_entries = 4096;
constexpr std::size_t most_events_of_a_kind = 64;
/// How many repeats of a failure are searched for figures that its first line lacked.
constexpr std::uint64_t repeats_searched = 8;
/// More lines than a process prints while it dies, and than its peers print before they follow.
constexpr std::uint64_t lines_of_dying_process = 200;
constexpr std::uint64_t lines_of_dying_job = 2000;

std::string_view page_of(const Failure& failure) {
  const KnownError* error = error_numbered(failure.code, failure.library);
  return error == nullptr ? "" : error->page;
}

bool is_shortage(const Failure& failure) {
  return page_of(failure) == "out-of-memory" || page_of(failure) == "library-init-memory";
}

/// An Xid does not count: the kernel log is pasted in, so its place says nothing about time.
bool is_kernel_fault(const Statement& statement) {
  const auto by_error = [](const Failure& failure) {
    const std::string_view page = page_of(failure);
    return page == "illegal-address" || page == "misaligned-address" || page == "device-assert" ||
           page == "launch-failure" || page == "watchdog-timeout";
  };
  const auto by_event = [](const Event& event) {
    return event.kind == EventKind::assertion_failed ||
           event.kind == EventKind::access_misaligned ||
           event.kind == EventKind::access_after_free ||
           event.kind == EventKind::access_out_of_bounds;
  };
  return std::ranges::any_of(statement.failures, by_error) ||
         std::ranges::any_of(statement.events, by_event);
}

bool same_failure(const Failure& a, const Failure& b) {
  return a.code == b.code && a.library == b.library &&
         a.succeeded_afterwards == b.succeeded_afterwards;
}

/// Details such as the thread or the address differ between the repeats of one fault.
bool same_event(const Event& a, const Event& b) {
  const auto same_detail = [&](const std::string& key) {
    const auto in_a = a.details.find(key);
    const auto in_b = b.details.find(key);
    if (in_a == a.details.end() || in_b == b.details.end()) {
      return in_a == a.details.end() && in_b == b.details.end();
    }
    return in_a->second == in_b->second;
  };
  return a.kind == b.kind && same_detail("number") && same_detail("library") &&
         same_detail("topic") && same_detail("likely") && same_detail("guess");
}

std::size_t figures_in(const Failure& failure) {
  if (!failure.shortage) return 0;
  return failure.shortage->total_bytes ? 2 : 1;
}

}  // namespace

void EventTable::add(Statement statement, const Excerpt& excerpt) {
  ++statements_;
  note_survival(statement, excerpt);
  Process& process = process_for(statement.process);
  for (Failure& failure : statement.failures) add_failure(process, std::move(failure), excerpt);
  for (Event& event : statement.events) add_event(process, std::move(event), excerpt);
}

/// A program whose first fault comes long after it last ran out of memory had got past that.
void EventTable::note_survival(const Statement& statement, const Excerpt& excerpt) {
  if (std::exchange(input_, excerpt.input) != excerpt.input) {
    last_shortage_line_.reset();
    faulted_ = false;
  }
  if (std::ranges::any_of(statement.failures, is_shortage)) last_shortage_line_ = excerpt.number;
  if (faulted_ || !is_kernel_fault(statement)) return;
  faulted_ = true;
  if (!last_shortage_line_) return;
  const std::uint64_t distance = excerpt.number - *last_shortage_line_;
  for (auto& [rank, process] : by_rank_) {
    const bool is_peer = rank && statement.process.rank && rank != statement.process.rank;
    if (distance <= (is_peer ? lines_of_dying_job : lines_of_dying_process)) continue;
    for (Failure& failure : process.failures) {
      if (is_shortage(failure) && failure.quote->input == input_) {
        failure.succeeded_afterwards = failure.allocated_afterwards = true;
        failure.launched_afterwards = true;
      }
    }
  }
}

/// Ranks beyond the caps are counted with the lines that name no rank, so no cause is lost.
Process& EventTable::process_for(const ProcessId& id) {
  const bool full = entries_ >= most_entries || by_rank_.size() >= most_ranks;
  if (full && !by_rank_.contains(id.rank)) return by_rank_[std::nullopt];
  Process& process = by_rank_[id.rank];
  process.id.rank = id.rank;
  if (!process.id.pid) process.id.pid = id.pid;
  if (process.id.host.empty()) process.id.host = id.host;
  return process;
}

void EventTable::add_failure(Process& process, Failure failure, const Excerpt& excerpt) {
  const auto known = std::ranges::find_if(
      process.failures, [&](const Failure& other) { return same_failure(other, failure); });
  if (known == process.failures.end()) {
    if (entries_ >= most_entries && process.id.rank) {
      return add_failure(by_rank_[std::nullopt], std::move(failure), excerpt);
    }
    ++entries_;
    failure.order = statements_;
    failure.quote = quote_of(excerpt);
    add_details(failure, excerpt);
    process.failures.push_back(std::move(failure));
  } else if (++known->count <= repeats_searched) {
    add_details(failure, excerpt);
    if (known->call.empty()) known->call = failure.call;
    if (!known->launch) known->launch = failure.launch;
    if (figures_in(failure) > figures_in(*known)) {
      known->shortage = failure.shortage;
      known->quote = quote_of(excerpt);
    }
  }
}

void EventTable::add_event(Process& process, Event event, const Excerpt& excerpt) {
  auto& events = process.events;
  auto known =
      std::ranges::find_if(events, [&](const Event& other) { return same_event(other, event); });
  if (known == events.end() &&
      std::cmp_greater_equal(std::ranges::count(events, event.kind, &Event::kind),
                             most_events_of_a_kind)) {
    known = std::ranges::find(events, event.kind, &Event::kind);
  }
  if (known != events.end()) {
    ++known->count;
    known->details.merge(event.details);
  } else if (entries_ >= most_entries && process.id.rank) {
    add_event(by_rank_[std::nullopt], std::move(event), excerpt);
  } else {
    ++entries_;
    event.order = statements_;
    event.quote = quote_of(excerpt);
    events.push_back(std::move(event));
  }
}

std::vector<Process> EventTable::processes() && {
  std::vector<Process> processes;
  processes.reserve(by_rank_.size());
  for (auto& [rank, process] : by_rank_) processes.push_back(std::move(process));
  if (processes.empty()) processes.emplace_back();
  return processes;
}

}  // namespace gpudoctor::logs
