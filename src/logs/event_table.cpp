#include "logs/event_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "logs/details.hpp"
#include "logs/survival.hpp"

namespace gpudoctor::logs {
namespace {

constexpr std::size_t most_ranks = 1024;
constexpr std::size_t most_entries = 4096;
constexpr std::size_t most_events_of_a_kind = 64;
/// How many repeats of a failure are searched for figures that its first line lacked.
constexpr std::uint64_t repeats_searched = 8;
constexpr std::size_t most_repeat_lines = 16;

bool same_failure(const Failure& a, const Failure& b) {
  return a.code == b.code && a.library == b.library &&
         a.succeeded_afterwards == b.succeeded_afterwards;
}

/// What an event is about, or empty if its line does not say. The thread and the address are no
/// part of it, because they differ between the repeats of one fault.
std::string subject_of(const Event& event) {
  if (const auto* xid = std::get_if<Xid>(&event.data))
    return fmt::format("{} {} {}", xid->number, xid->gpu, xid->recovery_action().value_or(0));
  if (const auto* error = std::get_if<KernelError>(&event.data); error && !error->kernel.empty())
    return fmt::format("{} {}:{} {} {}", error->kernel, error->file, error->line.value_or(0),
                       error->other_function, error->other_line.value_or(0));
  if (const auto* request = std::get_if<SharedMemoryRequest>(&event.data))
    return request->required_bytes == 0 ? "" : "a request with figures";
  if (const auto* refused = std::get_if<RefusedArgument>(&event.data))
    return fmt::format("{} {} {}", refused->routine, refused->number, refused->name);
  if (const auto* versions = std::get_if<Versions>(&event.data))
    return versions->name + versions->found;
  return event.as<LibraryFile>().name;
}

/// A line that names no subject repeats any event of its kind.
bool is_repeat(const Event& known, const Event& event) {
  if (known.kind != event.kind || known.confidence != event.confidence ||
      known.at_most != event.at_most)
    return false;
  const std::string before = subject_of(known);
  const std::string now = subject_of(event);
  return before == now ||
         ((before.empty() || now.empty()) && !std::holds_alternative<LibraryFile>(event.data));
}

std::size_t figures_in(const Failure& failure) {
  if (!failure.shortage) return 0;
  return failure.shortage->total_bytes ? 2 : 1;
}

/// Marks what can be survived. Any item that has become a repeat is counted with the first.
template <typename Item>
void mark_and_merge(std::vector<Item>& items, int input, auto mark, auto same) {
  for (auto item = items.begin(); item != items.end();) {
    if (item->quote->input == input && can_be_survived(*item)) {
      mark(*item);
      const auto first =
          std::find_if(items.begin(), item, [&](const Item& other) { return same(other, *item); });
      if (first != item) {
        first->count += item->count;
        item = items.erase(item);
        continue;
      }
    }
    ++item;
  }
}

}  // namespace

void EventTable::note_success(int input) {
  awaits_success_ = false;
  for (auto& [rank, process] : by_rank_) {
    mark_and_merge(process.failures, input, mark_survived, same_failure);
    mark_and_merge(
        process.events, input, [](Event& event) { event.at_most = Severity::note; }, is_repeat);
  }
}

void EventTable::add(Statement statement, const Excerpt& excerpt) {
  ++statements_;
  const auto is_open = [](const auto& item) { return can_be_survived(item); };
  awaits_success_ = awaits_success_ || std::ranges::any_of(statement.failures, is_open) ||
                    std::ranges::any_of(statement.events, is_open);
  Process& process = process_for(statement.process);
  for (Failure& failure : statement.failures) add_failure(process, std::move(failure), excerpt);
  for (Event& event : statement.events) add_event(process, std::move(event), excerpt);
}

void EventTable::note_repeat(Failure& known, const Excerpt& excerpt) const {
  if (excerpt.input != known.quote->input) return;
  auto& lines = known.repeat_lines;
  const bool something_new = lines.empty() || lines.back() < newest_entry_line_;
  if (something_new && lines.size() < most_repeat_lines) lines.emplace_back();
  lines.back() = excerpt.number;
}

Moment EventTable::begin_entry(const Excerpt& excerpt) {
  ++entries_;
  newest_entry_line_ = excerpt.number;
  return {Clock::log, statements_};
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
    failure.time = begin_entry(excerpt);
    failure.quote = quote_of(excerpt);
    add_details(failure, excerpt);
    process.failures.push_back(std::move(failure));
    return;
  }
  note_repeat(*known, excerpt);
  known->code_inferred = known->code_inferred && failure.code_inferred;
  if (++known->count <= repeats_searched) {
    add_details(failure, excerpt);
    if (known->call.empty()) known->call = failure.call;
    // XLA logs its error first, and Python's traceback comes with a repeat.
    if (!known->site.is_known() && failure.site.file.ends_with(".py")) known->site = failure.site;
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
      std::ranges::find_if(events, [&](const Event& other) { return is_repeat(other, event); });
  if (known == events.end() &&
      std::cmp_greater_equal(std::ranges::count(events, event.kind, &Event::kind),
                             most_events_of_a_kind)) {
    known = std::ranges::find(events, event.kind, &Event::kind);
  }
  if (known != events.end()) {
    ++known->count;
    // The data of two lines is never mixed: they may describe different errors.
    if (subject_of(*known).empty() && !subject_of(event).empty()) known->data = event.data;
    // Each Xid 154 replaces the one before it, so their order counts.
    if (event.as<Xid>().recovery_action()) std::rotate(known, known + 1, events.end());
  } else if (entries_ >= most_entries && process.id.rank) {
    add_event(by_rank_[std::nullopt], std::move(event), excerpt);
  } else {
    event.time = begin_entry(excerpt);
    event.quote = quote_of(excerpt);
    add_details(event, excerpt);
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
