#include "diagnosis/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "diagnosis/clues.hpp"
#include "diagnosis/precedence.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

bool is_repeat(const Finding& first, const Finding& later) {
  return first.id == later.id && first.kernel == later.kernel;
}

bool is_after_effect(const Finding& root, const Finding& later) {
  if (root.severity != Severity::error) return false;
  // What a failure does to the rest of a job.
  if (later.id == "collective-timeout" || later.id == "cuda-error") return true;
  if (later.id == "process-killed") return root.process != later.process;
  if (later.id == "hang")
    return root.process != later.process && later.confidence != Confidence::confirmed;
  // A kernel that never ended is slow too.
  const bool about_time = later.id == "serial-kernel" || later.id == "watchdog-risk";
  return about_time && root.id == "hang" && root.kernel == later.kernel;
}

bool is_among(const Finding& finding, std::initializer_list<std::string_view> ids) {
  return std::ranges::find(ids, finding.id) != ids.end();
}

std::optional<int> rank_of(const Candidate& claim) {
  return claim.finding.process ? claim.finding.process->rank : std::nullopt;
}

/// A rank that dies takes its memory, and its part of each collective, from under its peers.
bool follows_in_job(const Candidate& root, const Candidate& later) {
  const bool rank_went_on =
      root.finding.severity != Severity::error ||
      is_among(root.finding, {"grid-limit", "block-limit", "empty-grid", "shared-memory-limit",
                              "launch-resources", "launch-config", "precision-loss",
                              "incomplete-coverage", "wrong-result"});
  return !rank_went_on && rank_of(root) && rank_of(later) && rank_of(root) != rank_of(later) &&
         root.order <= later.order &&
         (is_contained_fault(later) ||
          is_among(later.finding, {"illegal-address", "launch-failure", "misaligned-address",
                                   "device-assert", "watchdog-timeout", "invalid-context"}));
}

/// A program complains in its own words of the error that the recorder saw.
bool is_retelling(const Candidate& root, const Candidate& later) {
  return later.inferred && !root.inferred && !root.from_text &&
         root.finding.severity == Severity::error;
}

/// The order of a recorded failure is the time of day, in nanoseconds.
bool is_on_clock(std::uint64_t order) {
  return order >= std::uint64_t{1} << 60 && order < std::uint64_t{1} << 63;
}

std::string list_of(const std::vector<std::string>& names) {
  constexpr std::size_t listed = 6;
  const auto shown = std::span(names).first(std::min(listed, names.size()));
  const auto more = names.size() > listed ? fmt::format(" and {} more", names.size() - listed) : "";
  return fmt::format("{}{}", fmt::join(shown, ", "), more);
}

/// " (line 12)", where the finding quotes a log.
std::string first_line_of(const Finding& finding) {
  const auto quote = std::ranges::find_if(finding.evidence, [](const Clue& clue) {
    return clue.label.starts_with("line ") || clue.label.starts_with("input ");
  });
  return quote == finding.evidence.end() ? "" : fmt::format(" ({})", quote->label);
}

struct Root {
  Candidate claim;
  std::map<std::string, std::vector<std::string>> elsewhere;  ///< processes, by cause
  const Candidate* runner_up =
      nullptr;            ///< the earliest of another process that is no mere symptom
  bool preceded = false;  ///< by a less telling failure of another process

  void absorb(const Candidate& other) {
    Finding& finding = claim.finding;
    const Finding& later = other.finding;
    if (other.from_text && later.id == finding.id && !(later.process && finding.process)) {
      // The kernel log's line and the program's are both evidence of failed hardware.
      if (later.process != finding.process || depth_of(other) == Depth::hardware) join(later);
    } else if (later.process && later.process != finding.process) {
      if (depth_of(other) <= depth_of(claim) &&
          (runner_up == nullptr || other.order < runner_up->order))
        runner_up = &other;
      preceded = preceded || (later.severity == Severity::error && other.order < claim.order &&
                              depth_of(other) != Depth::symptom);
      auto& processes = elsewhere[cause_of(other)];
      const std::string name = describe(*later.process);
      if (processes.empty() || processes.back() != name) processes.push_back(name);
    } else if (later.id != finding.id && later.severity == Severity::error) {
      finding.evidence.push_back({"then", later.summary + first_line_of(later)});
    }
  }

  /// The id, with the kernel if that is news and there is room for it.
  [[nodiscard]] std::string cause_of(const Candidate& other) const {
    constexpr std::size_t most_causes = 6;
    const Finding& later = other.finding;
    if (other.from_text || later.kernel.empty() || later.kernel == claim.finding.kernel)
      return later.id;
    const std::string cause = fmt::format("{} of {}", later.id, bare_name(later.kernel));
    return elsewhere.size() < most_causes || elsewhere.contains(cause) ? cause : later.id;
  }

  /// A launcher marks a rank's exception, but not what its kernel printed.
  void join(const Finding& later) {
    Finding& finding = claim.finding;
    if (!finding.process) finding.process = later.process;
    if (finding.kernel.empty() && !later.kernel.empty()) {
      finding.kernel = later.kernel;
      finding.summary = later.summary;
    }
    if (!later.evidence.empty()) finding.evidence.push_back(later.evidence.front());
  }

  void name_first() {
    Finding& finding = claim.finding;
    if (elsewhere.empty() || !rank_of(claim) || finding.severity != Severity::error ||
        finding.id == "collective-timeout" || preceded ||
        (runner_up != nullptr && runner_up->order == claim.order))
      return;
    std::string text = describe(*finding.process) + " failed first";
    if (runner_up != nullptr && is_on_clock(claim.order) && is_on_clock(runner_up->order) &&
        runner_up->order > claim.order) {
      const ProcessId& next = *runner_up->finding.process;
      text += fmt::format(
          ", {} before {}{}", format_ms(static_cast<double>(runner_up->order - claim.order) / 1e6),
          describe(next), next.host == finding.process->host ? "" : " by their hosts' clocks");
    }
    finding.evidence.push_back({"first", text});
  }

  void name_other_processes() {
    Finding& finding = claim.finding;
    name_first();
    for (const auto& [id, processes] : elsewhere) {
      finding.evidence.push_back(
          id == finding.id ? Clue{"also in", list_of(processes)}
                           : Clue{"then", fmt::format("{} in {}", id, list_of(processes))});
    }
  }
};

}  // namespace

std::vector<Finding> rank(std::vector<Candidate> claims) {
  std::ranges::stable_sort(claims, {}, [](const Candidate& claim) {
    return std::tuple(-static_cast<int>(claim.finding.severity), depth_of(claim),
                      depth_of(claim) == Depth::symptom && claim.gives_way, claim.order);
  });
  std::vector<Root> roots;
  for (Candidate& claim : claims) {
    const auto root = std::ranges::find_if(roots, [&](const Root& earlier) {
      return is_repeat(earlier.claim.finding, claim.finding) ||
             is_after_effect(earlier.claim.finding, claim.finding) ||
             follows_in_text(earlier.claim, claim) || follows_in_job(earlier.claim, claim) ||
             is_retelling(earlier.claim, claim);
    });
    if (root == roots.end()) {
      roots.push_back({std::move(claim)});
    } else {
      root->absorb(claim);
    }
  }
  std::vector<Finding> findings;
  for (Root& root : roots) {
    root.name_other_processes();
    const bool failed = root.claim.finding.severity == Severity::error;
    findings.push_back(std::move(root.claim.finding));
    if (failed) std::ranges::move(root.claim.alternatives, std::back_inserter(findings));
  }
  return findings;
}

void drop_echoes(const std::vector<Finding>& recorded, std::vector<Finding>& logged) {
  std::erase_if(logged, [&](const Finding& later) {
    return std::ranges::any_of(recorded, [&](const Finding& root) {
      return root.severity >= later.severity &&
             ((root.id == later.id && later.kernel.empty()) || is_after_effect(root, later));
    });
  });
}

void add_sweep_point(std::vector<Finding>& findings, std::vector<Finding> point) {
  for (Finding& finding : point) {
    const auto known = std::ranges::find_if(
        findings, [&](const Finding& other) { return is_repeat(other, finding); });
    if (known == findings.end()) {
      findings.push_back(std::move(finding));
    } else if (known->severity != Severity::error && finding.severity >= known->severity) {
      *known = std::move(finding);
    }
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::severity);
}

}  // namespace gpudoctor::diagnosis
