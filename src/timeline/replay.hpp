#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "channel/timeline.hpp"
#include "timeline/gpu_queues.hpp"
#include "timeline/host_activity.hpp"
#include "timeline/steps.hpp"
#include "timeline/typical_step.hpp"

// Goes through a process's calls in order, and books each moment in which the GPU was idle to what
// the host was doing.

namespace gpudoctor::timeline {

/// A span of the recorder's, with its stack and its kernel turned into numbers.
struct Call {
  channel::Span span;
  LineId line = 0;
  AccountId kernel = 0;  ///< only for a launch
};

class Replay {
 public:
  Replay(Accounts& accounts, const Durations& durations, std::int32_t main_thread);

  /// Samples must come before the calls that follow them.
  void add(const HostSample& sample) { samples_.push_back(sample); }
  void add(Call call);
  /// Calls were lost up to that moment.
  void skip_to(Ns time);
  /// Runs what is still queued, but not past that moment.
  void finish(Ns end);

  [[nodiscard]] GpuQueues& gpu() { return gpu_; }
  [[nodiscard]] std::vector<BookedPeriod> periods() const { return periods_.all(gpu_.now()); }
  [[nodiscard]] const StepFinder& steps() const { return steps_; }
  [[nodiscard]] const RecentPieces& pieces() const { return pieces_; }

 private:
  /// What a call can be booked as.
  enum class Role : std::uint8_t;

  AccountId account_of(Role role, LineId line);
  void book(AccountId account, Ns idle, Ns host);
  void spend(AccountId account, Ns until);
  void spend_launching(AccountId account, Ns until);
  void release_burst(std::optional<AccountId> blocking_call);
  void take_sample();
  std::optional<AccountId> launching_in(const HostSample& sample, const Call& next);
  void spend_gap(const Call& next, Ns until);
  void block(AccountId account, bool counts, const std::function<Ns()>& wait);
  void launch(const Call& call, const QueuedWork& work);
  void add_launch(const Call& call, bool may_begin_step);
  void add_copy(const Call& call);
  void add_sync(const Call& call);
  void add_host_call(const Call& call);

  Accounts& accounts_;
  const Durations& durations_;
  Periods periods_;
  StepFinder steps_;
  RecentPieces pieces_{steps_};
  GpuQueues gpu_;
  std::unordered_map<std::uint64_t, AccountId> known_accounts_;
  std::unordered_map<std::uint64_t, Position> events_;
  std::unordered_map<AccountId, Ns> last_durations_;
  std::set<std::int32_t> launching_threads_;
  std::set<LineId> launching_lines_;
  LineId last_line_ = 0;

  std::deque<HostSample> samples_;
  std::unordered_map<std::uint64_t, HostSample> last_sample_before_;  ///< by the call after the gap
  std::optional<AccountId> compiling_;  ///< a compiler launches kernels too, to tune them
  LineId last_read_line_ = 0;           ///< for reads that a thread without a line makes

  std::optional<AccountId>
      last_upload_;  ///< set if the last work was a small one that did not block

  // Since the last blocking call:
  std::optional<AccountId> blocker_;
  Ns lost_lead_ = 0;  ///< how far ahead of the GPU the host would be without that call
  std::uint32_t launches_since_ = 0;
  std::vector<std::pair<AccountId, Ns>> burst_;  ///< idle time that is not booked yet
};

}  // namespace gpudoctor::timeline
