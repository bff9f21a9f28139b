#include "diagnosis/inquiry.hpp"

#include <algorithm>

namespace gpudoctor::diagnosis {

std::vector<const Failure*> ProcessScope::failures(const FailureTest& test) const {
  std::vector<const Failure*> open;
  for (const Failure& candidate : process.failures) {
    if (!explained_.contains(&candidate) && test(candidate)) open.push_back(&candidate);
  }
  std::ranges::stable_sort(open, {}, &Failure::order);
  return open;
}

const Failure* ProcessScope::failure(const FailureTest& test) const {
  const auto open = failures(test);
  return open.empty() ? nullptr : open.front();
}

const Failure* ProcessScope::failure(std::initializer_list<int> codes) const {
  return failure([&](const Failure& candidate) { return has_code(candidate, codes); });
}

std::vector<const Event*> ProcessScope::events(EventKind kind) const {
  std::vector<const Event*> open;
  for (const Event& candidate : process.events) {
    if (candidate.kind == kind && !explained_.contains(&candidate)) open.push_back(&candidate);
  }
  return open;
}

const Event* ProcessScope::event(EventKind kind) const {
  const auto open = events(kind);
  return open.empty() ? nullptr : open.front();
}

const Device* ProcessScope::device(int index) const {
  const auto match = std::ranges::find(run.devices, index, &Device::index);
  return match == run.devices.end() ? nullptr : &*match;
}

bool ProcessScope::found(std::string_view id) const {
  return std::ranges::any_of(claims_,
                             [&](const Candidate& claim) { return claim.finding.id == id; });
}

void ProcessScope::explain(const FailureTest& test) {
  for (const Failure* open : failures(test)) explain(*open);
}

void ProcessScope::report(Finding finding, std::uint64_t order) {
  finding.id = rule_;
  if (process.id != ProcessId{}) finding.process = process.id;
  if (finding.location && finding.location->file.empty() && finding.location->module.empty()) {
    finding.location.reset();
  }
  if (!process.gaps.empty() && finding.confidence == Confidence::confirmed) {
    finding.confidence = Confidence::likely;
  }
  claims_.push_back({std::move(finding), order, reads_text()});
}

void ProcessScope::or_else(std::string id, const std::string& summary, std::string check) {
  claims_.back().alternatives.push_back({.id = std::move(id),
                                         .severity = Severity::note,
                                         .confidence = Confidence::possible,
                                         .summary = "or else " + summary,
                                         .fix = std::move(check)});
}

bool ProcessScope::reads_text() const {
  const auto quoted = [](const auto& item) { return item.quote.has_value(); };
  return !process.recorded && !(process.failures.empty() && process.events.empty()) &&
         std::ranges::all_of(process.failures, quoted) &&
         std::ranges::all_of(process.events, quoted);
}

bool has_code(const Failure& failure, std::initializer_list<int> codes) {
  return failure.library.empty() && std::ranges::find(codes, failure.code) != codes.end();
}

std::string detail(const Event& event, const std::string& key) {
  const auto found = event.details.find(key);
  return found == event.details.end() ? std::string() : found->second;
}

std::uint64_t number_detail(const Event& event, const std::string& key) {
  return std::strtoull(detail(event, key).c_str(), nullptr, 0);
}

}  // namespace gpudoctor::diagnosis
