#pragma once

#include <map>
#include <string>
#include <utility>

#include "diagnosis/scope.hpp"

namespace gpudoctor::diagnosis {

/// Refused calls do not cause each other, so each may need a fix of its own. The first few are
/// listed.
void add_other_call(Finding& first, const Finding& other);

/// A root cause, which gathers what folds under it as facts. The ranking decides what folds.
class Root {
 public:
  struct Standing {
    bool as_telling;  ///< it says as much about the cause as the root does
    bool symptom;
  };

  explicit Root(Candidate candidate) : root_(std::move(candidate)) {}

  [[nodiscard]] const Candidate& candidate() const { return root_; }
  /// `other` must outlive this.
  void fold(const Candidate& other, Standing standing);
  [[nodiscard]] Candidate finish() &&;

 private:
  void join(const Finding& other);
  void add_other_process(const Candidate& other, Standing standing);
  void name_first();

  Candidate root_;
  std::map<std::pair<std::string, std::string>, OtherProcesses> elsewhere_;  ///< by id and kernel
  const Candidate* runner_up_ = nullptr;  ///< the earliest as telling one of another process
  bool preceded_ = false;                 ///< by a less telling failure of another process
};

}  // namespace gpudoctor::diagnosis
