#include "diagnosis/fault.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/weight.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::size_t listed_suspects = 8;

std::vector<const Launch*> suspects_of(const ProcessScope& scope, const Fault& fault) {
  if (fault.culprit != nullptr) return {fault.culprit};
  std::vector<const Launch*> all;
  std::vector<const Launch*> named;
  const std::string stated = fault.event != nullptr ? detail(*fault.event, "kernel") : "";
  for (const Launch& launch : scope.process.suspects) {
    all.push_back(&launch);
    if (!stated.empty() && bare_name(stated) == bare_name(launch.kernel)) named.push_back(&launch);
  }
  return named.empty() ? all : named;
}

void blame(const ProcessScope& scope, const Fault& fault, Finding& finding,
           std::vector<Clue>& clues) {
  const auto suspects = suspects_of(scope, fault);
  std::vector<std::string> names;
  for (const Launch* launch : suspects) {
    if (std::ranges::find(names, launch->kernel) == names.end()) names.push_back(launch->kernel);
  }
  if (names.empty()) {
    if (fault.event != nullptr) {
      finding.kernel = demangle(detail(*fault.event, "kernel"));
      finding.location = Site{.file = detail(*fault.event, "file"),
                              .line = static_cast<int>(number_detail(*fault.event, "line"))};
    }
    finding.summary = fmt::format("{} {}", short_name({.kernel = finding.kernel}), fault.deed);
    return;
  }
  if (names.size() == 1) {
    finding.kernel = names.front();
    finding.location = suspects.front()->site;
    finding.summary = fmt::format("{} {}", short_name(*suspects.front()), fault.deed);
  } else {
    finding.suspects = names;
    finding.summary = fmt::format("one of {} kernels {}", names.size(), fault.deed);
  }
  if (suspects.size() == 1) {
    clues.push_back(clue(*suspects.front()));
    return;
  }
  finding.confidence = std::min(finding.confidence, Confidence::likely);
  for (std::size_t i = 0; i < std::min(suspects.size(), listed_suspects); ++i) {
    clues.push_back({"suspect", describe(*suspects[i])});
  }
  if (suspects.size() > listed_suspects) {
    clues.push_back({"suspect", fmt::format("and {} more", suspects.size() - listed_suspects)});
  }
  const bool graph = std::ranges::any_of(suspects, &Launch::in_graph);
  clues.push_back(
      {"unsettled",
       fmt::format("{} in flight{}", graph ? "a graph was" : "several launches were",
                   scope.run.pinpointed ? "" : "; --pinpoint runs them one at a time")});
}

Clue late_report(const Failure& failure) {
  Clue reported = clue(failure);
  if (failure.quote || failure.call.empty()) return reported;
  return {"reported", fmt::format("later, by {}, at {}; that call is innocent", reported.text,
                                  describe(failure.site))};
}

}  // namespace

const Failure* first_fault(const ProcessScope& scope) { return scope.failure(is_sticky); }

const Failure* first_fault(const ProcessScope& scope, std::initializer_list<int> codes) {
  const Failure* fault = first_fault(scope);
  return fault != nullptr && has_code(*fault, codes) ? fault : nullptr;
}

void report_fault(ProcessScope& scope, const Fault& fault, Finding finding) {
  std::vector<Clue> clues;
  blame(scope, fault, finding, clues);
  std::uint64_t order = at_the_end;
  if (fault.event != nullptr) {
    clues.push_back(clue(*fault.event));
    order = fault.event->order;
    for (const Event* repeat : scope.events(fault.event->kind)) {
      if (detail(*repeat, "number") == detail(*fault.event, "number")) scope.explain(*repeat);
    }
  }
  finding.evidence.insert(finding.evidence.begin(), clues.begin(), clues.end());
  if (fault.failure != nullptr) {
    finding.evidence.push_back(late_report(*fault.failure));
    order = std::min(order, fault.failure->order);
    scope.explain(*fault.failure);
  }

  std::uint64_t later_calls = 0;
  const auto followed = [&](const Failure& later) {
    return order != at_the_end && (later.order >= order || is_sticky(later));
  };
  for (const Failure* later : scope.failures(followed)) {
    if (!later->quote || !scope.process.recorded) later_calls += later->count;
    scope.explain(*later);
  }
  if (later_calls > 0) {
    finding.evidence.push_back(
        {"then", counted(later_calls, "more failure") + ", because the context was dead"});
  }
  // A program that runs its own fault tests in a child may print such words and still pass.
  const bool only_said =
      fault.culprit == nullptr && (fault.failure == nullptr || fault.failure->quote);
  if (only_said && scope.program_succeeded()) finding.severity = Severity::note;
  scope.report(std::move(finding), order);
}

}  // namespace gpudoctor::diagnosis
