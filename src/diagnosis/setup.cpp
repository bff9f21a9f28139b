#include "diagnosis/setup.hpp"

#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"

namespace gpudoctor::diagnosis {
namespace {

void report(ProcessScope& scope, const Verdict& verdict, std::vector<Clue> clues,
            std::uint64_t order) {
  Finding finding{.severity = verdict.severity,
                  .confidence = verdict.confidence,
                  .summary = std::string(verdict.summary),
                  .evidence = std::move(clues),
                  .fix = std::string(verdict.fix)};
  if (verdict.severity == Severity::error) {
    constexpr std::size_t most_clues = 4;
    for (const Failure* effect : scope.failures(is_start_up_failure)) {
      if (finding.evidence.size() < most_clues) finding.evidence.push_back(clue(*effect));
      order = std::min(order, effect->order);
      scope.explain(*effect);
    }
  }
  // CUDA ran and the program passed, so whatever it printed did not stop it.
  if (scope.program_succeeded() &&
      std::ranges::any_of(scope.run.processes, &Process::cuda_started)) {
    finding.severity = Severity::note;
  }
  scope.report(std::move(finding), order);
}

/// Some messages have their cause nearly always, but do not state it; others only suggest it.
Confidence confidence_of(const Event* event) {
  if (event->details.contains("guess")) return Confidence::possible;
  return event->details.contains("likely") ? Confidence::likely : Confidence::confirmed;
}

bool report_all(ProcessScope& scope, const std::vector<const Event*>& events, Verdict verdict) {
  constexpr std::size_t most_quoted = 3;
  if (events.empty()) return false;
  std::vector<Clue> clues;
  for (const Event* event : events) {
    if (clues.size() < most_quoted) clues.push_back(clue(*event));
    scope.explain(*event);
  }
  const Event* strongest = std::ranges::max(events, {}, confidence_of);
  verdict.confidence = std::min(verdict.confidence, confidence_of(strongest));
  report(scope, verdict, std::move(clues), events.front()->order);
  scope.claims().back().inferred = strongest->quote && verdict.confidence != Confidence::confirmed;
  return true;
}

std::vector<const Event*> xids(const ProcessScope& scope, std::initializer_list<int> numbers) {
  auto events = scope.events(EventKind::xid);
  std::erase_if(events, [&](const Event* event) {
    return std::ranges::none_of(
        numbers, [&](int number) { return detail(*event, "number") == std::to_string(number); });
  });
  return events;
}

}  // namespace

bool is_start_up_failure(const Failure& failure) {
  return has_code(failure,
                  {code::not_initialized, code::stub_library, code::insufficient_driver,
                   code::device_unavailable, code::no_device, code::invalid_device,
                   code::operating_system, code::system_not_ready, code::system_driver_mismatch,
                   code::compat_not_supported, code::unknown});
}

bool report_events(ProcessScope& scope, std::initializer_list<EventVerdict> rows) {
  return std::ranges::any_of(rows, [&](const EventVerdict& row) {
    auto events = scope.events(row.kind);
    std::erase_if(events, [&](const Event* event) {
      return !row.topic.empty() && detail(*event, "topic") != row.topic;
    });
    return report_all(scope, events, row.verdict);
  });
}

void give_way_if_inferred(ProcessScope& scope) {
  if (scope.claims().back().finding.confidence != Confidence::confirmed) scope.give_way();
}

bool report_codes(ProcessScope& scope, std::initializer_list<int> codes, const Verdict& verdict) {
  const Failure* failure = scope.failure(codes);
  if (failure == nullptr) return false;
  scope.explain([&](const Failure& repeat) { return has_code(repeat, codes); });
  std::vector<Clue> clues{clue(*failure)};
  if (!failure->driver_message.empty()) clues.push_back({"driver", failure->driver_message});
  report(scope, verdict, std::move(clues), failure->order);
  return true;
}

bool report_xids(ProcessScope& scope, std::initializer_list<int> numbers, const Verdict& verdict) {
  return report_all(scope, xids(scope, numbers), verdict);
}

const Event* quoted_xid(const ProcessScope& scope, std::initializer_list<int> numbers) {
  const auto events = xids(scope, numbers);
  return !events.empty() && events.front()->quote ? events.front() : nullptr;
}

}  // namespace gpudoctor::diagnosis
