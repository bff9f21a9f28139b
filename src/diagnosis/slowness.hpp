#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis/scope.hpp"

// What the causes of slowness have in common.

namespace gpudoctor::diagnosis {

/// A cause that takes a smaller share of the time is no finding.
inline constexpr double least_slow_share = 0.1;

/// The time that went to some activities.
struct Loss {
  const TimeUse* use = nullptr;
  std::vector<const TimeEntry*> entries;  ///< the largest first
  TimeEntry sum;

  [[nodiscard]] double share() const { return use->shares.share_of(sum.ms()); }
  [[nodiscard]] const TimeEntry& largest() const { return *entries.front(); }
  /// "412 times a step", or "9 times in 60 steps"
  [[nodiscard]] std::string how_often() const;
};

/// Null unless the process ran long enough to be judged.
const TimeUse* judged_time(const Process& process);
Loss loss_to(const TimeUse& use, std::initializer_list<std::string_view> activities);
/// Returns nothing if it is too small to be a finding.
std::optional<Loss> notable_loss(const Process& process,
                                 std::initializer_list<std::string_view> activities);

/// What a fix may save besides: the rest of the time of its line, its share of the launching, which
/// a full queue would hide, and the wait for other ranks, which have the same cause.
double knock_on_ms(const Loss& loss);
/// What removing these blocking calls can save. The host could then work while the GPU does, and
/// work that was cut into tiny pieces for them can be done at once.
double most_gain_without_blocking(const Loss& loss);

TimeLost time_lost(const TimeUse& use, double lost_ms, double most_gain_ms);
/// Reports a warning that sorts by the share in its TimeLost.
Candidate& report_slow(ProcessScope& scope, Finding finding);
/// The same, at the loss's largest line and with the remedy for its kind. `situation` holds the
/// values that the rule worked out for the remedy.
Candidate& report_loss(ProcessScope& scope, const Loss& loss, std::string summary,
                       double most_gain_ms, Situation situation = {});

/// The process that keeps the machine's GPU at work for longest, or null.
ProcessScope* busiest_process(MachineScope& machine);

}  // namespace gpudoctor::diagnosis
