#include "diagnosis/effects.hpp"

#include <algorithm>

#include "model/describe.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {

void add_other_call(Finding& first, const Finding& other) {
  constexpr std::ptrdiff_t most_listed = 6;
  constexpr const char* label = "also";
  const auto listed = std::ranges::count_if(first.facts, [](const Fact& fact) {
    const auto* remark = std::get_if<Remark>(&fact);
    return remark != nullptr && remark->label == label;
  });
  if (other.severity == Severity::note || listed >= most_listed) return;
  const std::string place = other.location ? describe(other.location->site.frame()) + ": " : "";
  first.facts.emplace_back(Remark{label, place + other.summary});
}

void Root::fold(const Candidate& other, Standing standing) {
  Finding& finding = root_.finding;
  const Finding& effect = other.finding;
  const bool same_error = other.cause == root_.cause && other.subject == root_.subject &&
                          (effect.kernel.empty() || finding.kernel.empty() ||
                           effect.kernel == finding.kernel || effect.process != finding.process);
  if (other.from_log && same_error && !(effect.process && finding.process)) {
    // The kernel log's line and the program's are both evidence of failed hardware.
    if (effect.process != finding.process || other.category == Category::hardware) join(effect);
  } else if (effect.process && effect.process != finding.process) {
    add_other_process(other, standing);
  } else if (same_error && other.category == Category::bad_call) {
    add_other_call(finding, effect);
  } else if (!same_error && effect.severity == Severity::error) {
    const auto* line = effect.find<LogLine>();
    finding.facts.emplace_back(
        Effect{effect.id, effect.summary, line ? std::optional(line->quote) : std::nullopt});
  }
}

/// A launcher puts the rank before an exception, but not before what the rank's kernel printed.
void Root::join(const Finding& other) {
  Finding& finding = root_.finding;
  if (!finding.process) finding.process = other.process;
  if (finding.kernel.empty() && !other.kernel.empty()) {
    finding.kernel = other.kernel;
    finding.summary = other.summary;
  }
  if (!other.facts.empty()) finding.facts.push_back(other.facts.front());
}

void Root::add_other_process(const Candidate& other, Standing standing) {
  constexpr std::size_t most_groups = 6;
  const Finding& effect = other.finding;
  if (standing.as_telling &&
      (runner_up_ == nullptr || other.time.sort_key() < runner_up_->time.sort_key()))
    runner_up_ = &other;
  preceded_ = preceded_ || (effect.severity == Severity::error && !standing.symptom &&
                            other.time.sort_key() < root_.time.sort_key());

  std::pair<std::string, std::string> key{effect.id, bare_name(effect.kernel)};
  const bool has_room = elsewhere_.size() < most_groups || elsewhere_.contains(key);
  if (other.from_log || effect.kernel == root_.finding.kernel || !has_room) key.second.clear();
  const OtherProcesses none{key.first, key.second,
                            other.cause == root_.cause && key.second.empty()};
  auto& processes = elsewhere_.try_emplace(key, none).first->second.processes;
  const ProcessId& id = *effect.process;
  if (processes.empty() || (id.rank ? processes.back().rank != id.rank : processes.back() != id))
    processes.push_back(id);
}

void Root::name_first() {
  Finding& finding = root_.finding;
  // Such a finding says itself how the ranks differ.
  if (finding.find<RanksCalled>() != nullptr || finding.find<Waiting>() != nullptr) return;
  if (elsewhere_.empty() || !finding.process || !finding.process->rank ||
      finding.severity != Severity::error || root_.category == Category::waiting || preceded_ ||
      (runner_up_ != nullptr && runner_up_->time == root_.time))
    return;
  FailedFirst first{*finding.process};
  if (runner_up_ != nullptr && root_.time.clock == Clock::wall &&
      root_.time.is_known_before(runner_up_->time)) {
    first.next = runner_up_->finding.process;
    first.lead_ms = static_cast<double>(runner_up_->time.value - root_.time.value) / 1e6;
  }
  finding.facts.emplace_back(std::move(first));
}

Candidate Root::finish() && {
  name_first();
  for (auto& [key, group] : elsewhere_) root_.finding.facts.emplace_back(std::move(group));
  return std::move(root_);
}

}  // namespace gpudoctor::diagnosis
