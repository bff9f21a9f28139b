#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "supervisor/recorded_process.hpp"
#include "supervisor/site_reader.hpp"
#include "timeline/host_sampler.hpp"
#include "timeline/replay.hpp"

namespace gpudoctor::timeline {

/// Reads one process's calls, markers and stacks, and feeds them to a replay.
class ProcessTimeline {
 public:
  ProcessTimeline(const supervisor::RecordedProcess& recorded, supervisor::Symbols& symbols);

  void poll();
  /// `sites` names the lines.
  std::optional<TimeUse> time_use(supervisor::SiteReader& sites);

 private:
  struct Markers {
    std::uint64_t progress = 0, marked = 0;
  };
  /// A launch of an account's kernel.
  struct Example {
    channel::Index stack = 0;
    std::uint16_t blocks = 0, threads_per_block = 0;  ///< only if it leaves most of a GPU unused
  };

  void read_spans(Ns now);
  void read_markers(Ns now);
  void replay_until(Ns time);
  Call call_of(const channel::Span& span);
  void describe(AccountId account, TimeEntry& entry, supervisor::SiteReader& sites) const;

  const supervisor::RecordedProcess& recorded_;
  const channel::Channel& channel_;
  supervisor::SiteReader sites_;
  HostSampler sampler_;
  Accounts accounts_;
  Durations durations_;
  Replay replay_;
  Ns started_;
  std::optional<std::uint64_t> cores_;
  Ns last_call_ = 0;
  Ns markers_read_ = 0;
  std::uint64_t next_span_ = 1;
  std::uint64_t last_replayed_ = 0;
  std::deque<channel::Span> waiting_;  ///< for their timings; `number` counts calls and losses
  std::uint64_t calls_ = 0;
  std::vector<Markers> markers_;
  std::unordered_map<std::uint64_t, std::pair<LineId, AccountId>> known_calls_;
  std::unordered_map<AccountId, Example> examples_;
};

}  // namespace gpudoctor::timeline
