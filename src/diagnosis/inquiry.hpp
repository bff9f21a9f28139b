#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"
#include "model/finding.hpp"

namespace gpudoctor::diagnosis {

/// Sorts behind everything that has a place in time.
inline constexpr std::uint64_t at_the_end = ~std::uint64_t{0};

struct Candidate {
  Finding finding;
  std::uint64_t order = at_the_end;
  bool from_text = false;             ///< all that is known of the process was read from a log
  bool gives_way = false;             ///< in a log, to any more specific cause, before it or after
  bool inferred = false;              ///< from words of the program that do not state it
  std::vector<Finding> alternatives;  ///< other causes that fit as well, the likeliest first
};

/// One process of one run, as the rules see it. They are asked from the most specific cause to
/// the least, and a failure or sign that one has explained is closed to those that follow.
class ProcessScope {
 public:
  using FailureTest = std::function<bool(const Failure&)>;

  ProcessScope(std::span<const Evidence> all_runs, const Evidence& this_run,
               const Process& this_process)
      : runs(all_runs), run(this_run), process(this_process) {}

  std::span<const Evidence> runs;  ///< the whole sweep, with any reruns
  const Evidence& run;
  const Process& process;

  /// The unexplained failures that pass the test, earliest first.
  [[nodiscard]] std::vector<const Failure*> failures(const FailureTest& test) const;
  [[nodiscard]] const Failure* failure(const FailureTest& test) const;
  /// The earliest unexplained failure with one of CUDA's own codes.
  [[nodiscard]] const Failure* failure(std::initializer_list<int> codes) const;
  [[nodiscard]] std::vector<const Event*> events(EventKind kind) const;
  [[nodiscard]] const Event* event(EventKind kind) const;
  [[nodiscard]] const Device* device(int index) const;

  /// The program is known to have exited with 0.
  [[nodiscard]] bool program_succeeded() const { return run.exit && run.exit->succeeded(); }
  /// Nothing was recorded or checked: there is only what a log says.
  [[nodiscard]] bool reads_text() const;
  [[nodiscard]] bool found(std::string_view id) const;

  void explain(const Failure& failure) { explained_.insert(&failure); }
  void explain(const Event& event) { explained_.insert(&event); }
  void explain(const Comparison& comparison) { explained_.insert(&comparison); }
  void explain(const FailureTest& test);
  [[nodiscard]] bool is_open(const Comparison& comparison) const {
    return !explained_.contains(&comparison);
  }

  /// The framework adds the id and the process.
  void report(Finding finding, std::uint64_t order);

  // These two amend the finding that was reported last.
  void give_way() { claims_.back().gives_way = true; }
  /// `check` is the command that tells whether this is the cause.
  void or_else(std::string id, const std::string& summary, std::string check);

  void begin_rule(std::string_view id) { rule_ = id; }
  [[nodiscard]] std::vector<Candidate>& claims() { return claims_; }

 private:
  std::string_view rule_;
  std::set<const void*> explained_;
  std::vector<Candidate> claims_;
};

bool has_code(const Failure& failure, std::initializer_list<int> codes);

/// The value for `key` among a sign's details, or empty.
std::string detail(const Event& event, const std::string& key);

/// The same as a number, decimal or 0x..., or 0.
std::uint64_t number_detail(const Event& event, const std::string& key);

}  // namespace gpudoctor::diagnosis
