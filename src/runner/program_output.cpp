#include "runner/program_output.hpp"

#include <algorithm>
#include <chrono>
#include <span>

namespace gpudoctor::runner {
namespace {

/// Recorded failures are ordered by the clock, and a program speaks of a failure after it. Among
/// ranks that are watched apart, the one that ends first spoke first.
std::uint64_t after_everything_recorded() {
  constexpr int room_for_statements = 20;
  const auto now = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  return (std::uint64_t{1} << 63) +
         (static_cast<std::uint64_t>(now.count()) << room_for_statements);
}

/// How well a recorded process fits what was said; larger is better.
auto fit(const Process& recorded, const Process& speaker, const Failure* failure,
         const Event* event) {
  const bool same_rank = speaker.id.rank && recorded.id.rank == speaker.id.rank;
  const bool same_error =
      failure != nullptr && std::ranges::any_of(recorded.failures, [&](const Failure& known) {
        return known.code == failure->code && known.library == failure->library;
      });
  const bool forked =
      event != nullptr && event->kind == EventKind::forked_after_init && recorded.forked_after_init;
  return std::tuple(same_rank, same_error, forked, !recorded.suspects.empty(),
                    recorded.cuda_started, !recorded.failures.empty());
}

/// Null for a rank on another machine, or a program that never got as far as the driver.
Process* subject_of(std::span<Process> recorded, const Process& speaker, const Failure* failure,
                    const Event* event) {
  const auto best = std::ranges::max_element(
      recorded, {}, [&](const Process& process) { return fit(process, speaker, failure, event); });
  const bool unknown = best == recorded.end() ||
                       (speaker.id.rank && best->id.rank && best->id.rank != speaker.id.rank);
  return unknown ? nullptr : &*best;
}

}  // namespace

void add_program_output(Evidence& evidence, std::vector<Process> spoken) {
  const std::uint64_t start = after_everything_recorded();
  std::vector<Process> strangers;
  for (Process& speaker : spoken) {
    Process stranger{.id = speaker.id};
    const auto subject = [&](const Failure* failure, const Event* event) -> Process& {
      Process* known = subject_of(evidence.processes, speaker, failure, event);
      return known != nullptr ? *known : stranger;
    };
    for (Failure& failure : speaker.failures) {
      failure.order += start;
      subject(&failure, nullptr).failures.push_back(failure);
    }
    for (Event& event : speaker.events) {
      event.order += start;
      subject(nullptr, &event).events.push_back(event);
    }
    if (!stranger.failures.empty() || !stranger.events.empty())
      strangers.push_back(std::move(stranger));
  }
  std::ranges::move(strangers, std::back_inserter(evidence.processes));
}

}  // namespace gpudoctor::runner
