#include "compare/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "model/usage_error.hpp"

namespace gpudoctor::compare {
namespace {

/// A whole run, or one variant of a scenario.
struct Subject {
  const Outcome* outcome = nullptr;
  const VariantReport* variant = nullptr;

  [[nodiscard]] bool is(Status status) const {
    return variant != nullptr && variant->status == status;
  }
  [[nodiscard]] bool ended_badly() const {
    return outcome->program_exit && !outcome->program_exit->succeeded();
  }
  /// Why the report may lack findings, or empty.
  [[nodiscard]] std::string gap() const {
    if (is(Status::skipped)) return "it was skipped";
    const bool explained = std::ranges::find(outcome->findings, Severity::error,
                                             &Finding::severity) != outcome->findings.end();
    if (outcome->not_examined.empty() && ended_badly() && !explained)
      return "the program failed, and no finding says why";
    return outcome->not_examined;
  }
};

std::map<std::string, Subject> subjects_of(const Report& report) {
  std::map<std::string, Subject> subjects;
  for (const ScenarioReport& scenario : report.scenarios) {
    for (const VariantReport& variant : scenario.variants) {
      // The same scenario may have been run twice.
      std::string name = scenario.name + '/' + variant.plan.name;
      while (subjects.contains(name)) name += '\'';
      subjects[name] = {&variant.outcome, &variant};
    }
  }
  if (subjects.empty()) subjects[""] = {&report.outcome};
  return subjects;
}

/// How grave the same finding is in another run, if it is there. Lines and figures change from one
/// build to the next; the cause and the kernel do not.
std::optional<Severity> severity_in(const Outcome& outcome, const Finding& finding) {
  std::optional<Severity> gravest;
  for (const Finding& other : outcome.findings) {
    if ((other.has_id(finding.id) || finding.has_id(other.id)) && other.kernel == finding.kernel)
      gravest = std::max(gravest, std::optional(other.severity));
  }
  return gravest;
}

class Comparer {
 public:
  Comparer(const NamedReport& before, const NamedReport& after, const Thresholds& thresholds)
      : before_(before), after_(after), thresholds_(thresholds) {}

  Report compare() && {
    const auto earlier = subjects_of(before_.report);
    const auto later = subjects_of(after_.report);
    for (const NamedReport* side : {&before_, &after_})
      add_gap(*side, "", side->report.outcome.not_examined);
    for (const auto& [name, subject] : earlier) {
      if (!later.contains(name)) add_gap(after_, name, "what was run before is missing");
    }
    const Outcome nothing;
    for (const auto& [name, subject] : later) {
      const auto found = earlier.find(name);
      compare(name, found == earlier.end() ? Subject{&nothing} : found->second, subject);
    }
    differences_.changes = figures_.changes();
    std::ranges::copy(figures_.caveats(), std::back_inserter(outcome_.caveats));
    require_figure(thresholds_.memory, "peak memory",
                   [](auto& key) { return key.ends_with("_bytes"); });
    require_figure(thresholds_.time, "time", [](auto& key) { return key.ends_with("_ms"); });
    note_devices();
    // The findings were added variant by variant, and the gravest should come first.
    std::ranges::stable_sort(outcome_.findings, std::greater{}, &Finding::severity);
    return {.command = "compare",
            .source = after_.report.source,
            .outcome = std::move(outcome_),
            .differences = std::move(differences_)};
  }

 private:
  void add_gap(const NamedReport& side, const std::string& name, const std::string& why) {
    if (!why.empty() && outcome_.not_examined.empty()) {
      outcome_.not_examined =
          fmt::format("in {}{}{}, {}", side.file, name.empty() ? "" : ", ", name, why);
    }
  }

  void compare(const std::string& name, const Subject& before, const Subject& after) {
    add_gap(after_, name, after.gap());
    // A failed baseline is no gap: it can make findings look new, but cannot hide one.
    if (!before.ended_badly()) add_gap(before_, name, before.gap());
    sort_findings(name, before, after);
    if (after.is(Status::failed)) {
      if (!before.is(Status::failed)) differences_.broken.push_back(name);
      outcome_.caveats.push_back(
          fmt::format("{} {}: {}.", name, before.is(Status::failed) ? "still fails" : "now fails",
                      after.variant->reason));
    }
    const bool was_cut_short = before.ended_badly() && !after.ended_badly();
    if (was_cut_short && (thresholds_.memory || thresholds_.time)) {
      outcome_.caveats.push_back(
          fmt::format("{} failed before and now runs to its end, so the threshold does not apply.",
                      name.empty() ? "The program" : name));
    }
    const Thresholds limits = was_cut_short ? Thresholds{} : thresholds_;
    figures_.compare(name, *before.outcome, *after.outcome, limits);
  }

  void sort_findings(const std::string& name, const Subject& before, const Subject& after) {
    const auto placed = [&](Finding finding) {
      if (!name.empty()) finding.facts.emplace_back(Remark{"variant", name});
      return finding;
    };

    for (const Finding& finding : after.outcome->findings) {
      const bool fresh = finding.severity > severity_in(*before.outcome, finding);
      (fresh ? outcome_.findings : differences_.unchanged).push_back(placed(finding));
    }
    // A finding is not cured if the second run did not look for it or ended before it.
    if (!after.gap().empty()) return;

    const std::size_t cured = differences_.cured.size();
    for (const Finding& finding : before.outcome->findings) {
      if (!severity_in(*after.outcome, finding)) differences_.cured.push_back(placed(finding));
    }
    if (after.ended_badly() && differences_.cured.size() > cured) {
      outcome_.caveats.push_back(
          fmt::format("{} fails in {}, and may not have reached what seems cured.",
                      name.empty() ? "The program" : name, after_.file));
    }
  }

  template <typename Test>
  void require_figure(std::optional<double> limit, const char* what, Test test) {
    if (limit && outcome_.not_examined.empty() &&
        std::ranges::none_of(differences_.changes, test, &Change::figure))
      outcome_.not_examined = fmt::format("the reports do not both give the {}", what);
  }

  void note_devices() {
    const auto& earlier = before_.report.devices;
    const auto& later = after_.report.devices;
    if (earlier.empty() || later.empty() || earlier.front().name == later.front().name) return;
    outcome_.caveats.push_back(fmt::format("The runs had different GPUs: {} before, {} after.",
                                           earlier.front().name, later.front().name));
  }

  const NamedReport& before_;
  const NamedReport& after_;
  const Thresholds& thresholds_;
  Figures figures_{before_.file, after_.file};
  Outcome outcome_;
  Differences differences_{.reports = 2};
};

double parse_share(std::string_view text) {
  double percent = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), percent);
  const std::string_view unit = text.substr(end - text.data());
  // A bare 0.1 could mean 10% or 0.1%.
  const bool is_percent = unit == "%" || unit == " %" || (unit.empty() && percent >= 1);
  if (error != std::errc{} || !is_percent || percent < 0 || !std::isfinite(percent)) {
    throw UsageError(
        fmt::format("--threshold: '{}' is no percentage; write 10%, memory=10% or time=10%", text));
  }
  return percent / 100;
}

}  // namespace

Thresholds parse_thresholds(std::span<const std::string> texts) {
  Thresholds thresholds;
  std::optional<double> both;
  for (const std::string_view text : texts) {
    if (text.starts_with("memory=")) {
      thresholds.memory = parse_share(text.substr(text.find('=') + 1));
    } else if (text.starts_with("time=")) {
      thresholds.time = parse_share(text.substr(text.find('=') + 1));
    } else {
      both = parse_share(text);
    }
  }
  if (!thresholds.memory) thresholds.memory = both;
  if (!thresholds.time) thresholds.time = both;
  return thresholds;
}

Report compare_runs(const NamedReport& before, const NamedReport& after,
                    const Thresholds& thresholds) {
  return Comparer(before, after, thresholds).compare();
}

}  // namespace gpudoctor::compare
