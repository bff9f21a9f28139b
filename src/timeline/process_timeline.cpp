#include "timeline/process_timeline.hpp"

#include <array>

#include "channel/progress.hpp"
#include "timeline/cores.hpp"
#include "timeline/summary.hpp"

namespace gpudoctor::timeline {
namespace {

using channel::Span;

/// The replay stays this far behind, so that the timings of its work have arrived.
constexpr Ns replay_delay = 200 * ms;

constexpr auto framework_libraries =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"libtorch", "pytorch"},
                                                                  {"xla_cuda", "jax"},
                                                                  {"libtensorflow", "tensorflow"},
                                                                  {"/cupy", "cupy"}});

std::vector<FixedWord> frameworks_in(const channel::Channel& channel,
                                     const supervisor::SiteReader& sites) {
  std::vector<FixedWord> found;
  for (const auto& [part, word] : framework_libraries) {
    const auto is_part = [&, part = part](channel::Name module) {
      return contains(sites.name(module), part);
    };
    if (std::ranges::any_of(channel.modules.all(), is_part)) found.emplace_back(word);
  }
  return found;
}

std::uint64_t gpus_in_use(const channel::Channel& channel) {
  std::set<channel::Index> devices;
  const std::uint64_t launches =
      std::min<std::uint64_t>(channel.launch_numbers, channel::launch_ring_size - 1);
  for (const auto& slot : std::span(channel.launches).subspan(1, launches))
    devices.insert(slot.peek<channel::Index>(offsetof(channel::Launch, device)));
  devices.erase(0);
  return devices.size();
}

Ns start_of(pid_t pid) {
  return now_ns() -
         static_cast<Ns>(supervisor::status_of(pid).value_or(supervisor::ProcessStatus{}).age_ms *
                         ms);
}

}  // namespace

ProcessTimeline::ProcessTimeline(const supervisor::RecordedProcess& recorded,
                                 supervisor::Symbols& symbols)
    : recorded_(recorded),
      channel_(recorded.channel()),
      sites_(channel_, symbols, false, recorded.started()),
      sampler_(recorded.pid(), symbols),
      replay_(accounts_, durations_, recorded.pid()),
      started_(start_of(recorded.pid())) {}

void ProcessTimeline::read_spans(Ns now) {
  const std::uint64_t count = channel_.timeline.count;
  if (count >= next_span_ && count - next_span_ >= channel::span_ring_size) {
    next_span_ = count - channel::span_ring_size / 2;
    ++calls_;
  }
  for (; next_span_ <= count; ++next_span_) {
    auto span = channel_.timeline.ring[next_span_ % channel::span_ring_size].get();
    // A thread that has taken a number may still be writing, or may have died.
    constexpr std::uint64_t most_behind_a_hole = channel::span_ring_size / 4;
    if ((!span || span->number < next_span_) && count - next_span_ < most_behind_a_hole) return;
    if (!span || span->number != next_span_) {
      ++calls_;
    } else if (span->kind == Span::timing) {
      durations_.add(*span);
    } else if (span->kind < Span::timing && span->begin_ns <= span->end_ns &&
               span->stream <= channel::max_streams) {
      // The process may have a clock of its own, or may have overwritten the span.
      constexpr std::uint64_t most_ahead = 60'000 * ms;
      if (span->end_ns > static_cast<std::uint64_t>(now) + most_ahead) continue;
      if (span->kind == Span::launch) sampler_.note_launch_by(span->thread);
      if (span->kind == Span::launch || span->kind == Span::copy || last_call_ != 0)
        last_call_ = static_cast<Ns>(span->end_ns);
      span->number = ++calls_;
      waiting_.push_back(*span);
    }
  }
}

void ProcessTimeline::read_markers(Ns now) {
  markers_.resize(std::max<std::size_t>(
      markers_.size(), std::min(channel_.stream_slots.load(), channel::max_streams)));
  const Ns before = std::exchange(markers_read_, now);
  for (std::uint32_t slot = 0; slot < markers_.size(); ++slot) {
    const std::uint64_t marked = channel_.streams[slot].marked;
    const std::uint64_t progress = channel::progress(channel_, slot);
    const Markers last = std::exchange(markers_[slot], {progress, marked});
    if (progress != last.progress) replay_.gpu().note_progress(slot + 1, progress, now_ns());
    if (progress < last.marked && !recorded_.faulted())
      replay_.gpu().note_unfinished(slot + 1, before, now);
  }
}

Call ProcessTimeline::call_of(const Span& span) {
  constexpr std::size_t most_known = 65536;
  if (known_calls_.size() == most_known) known_calls_.clear();
  const bool launches = span.kind == Span::launch;
  // The last pass of a reduction is often the same kernel with one block, so these count apart.
  constexpr int few_blocks = 20;
  constexpr int few_threads = 128 * few_blocks;
  const bool is_narrow =
      span.blocks < few_blocks || span.blocks * std::int64_t{span.threads_per_block} < few_threads;
  const channel::Index kernel = launches ? 2 * span.kernel + (is_narrow ? 2 : 1) : 0;
  const auto [known, is_new] = known_calls_.try_emplace(std::uint64_t{kernel} << 32 | span.stack);
  auto& [line, account] = known->second;
  if (!is_new) return {span, line, account};
  const channel::Index python = channel::join_stacks(0, channel::python_part(span.stack));
  if (python != 0) {
    line = accounts_.line_of(sites_.site(python, false), python);
  } else if (channel_.python_frames.size() == 0) {
    line = accounts_.line_of({}, span.stack);
  }
  if (launches) {
    const channel::Kernel* entry = channel_.kernels.find(span.kernel);
    const Launch launch{.kernel =
                            entry != nullptr ? demangle(sites_.name(entry->name)) : "(graph)"};
    account = accounts_.id_of({launch.waits_for_peers() ? spent_on::other_ranks : spent_on::kernel,
                               is_narrow ? "few_blocks" : "", launch.kernel, line});
    examples_[account] =
        is_narrow ? Example{span.stack, span.blocks, span.threads_per_block} : Example{span.stack};
  }
  return {span, line, account};
}

void ProcessTimeline::replay_until(Ns time) {
  constexpr std::size_t most_waiting = std::size_t{2} * channel::span_ring_size;
  for (; !waiting_.empty() &&
         (static_cast<Ns>(waiting_.front().end_ns) <= time || waiting_.size() > most_waiting);
       waiting_.pop_front()) {
    const Span& span = waiting_.front();
    if (std::exchange(last_replayed_, span.number) + 1 != span.number)
      replay_.skip_to(static_cast<Ns>(span.begin_ns));
    replay_.add(call_of(span));
  }
}

void ProcessTimeline::poll() {
  if (channel_.timeline.count == 0) return;
  read_spans(now_ns());
  if (last_call_ != 0 && !recorded_.ended()) {
    read_markers(now_ns());
    if (!cores_) cores_ = cores_of(recorded_.pid());
    const Ns now = now_ns();
    if (auto thread = sampler_.sample(now, now - last_call_))
      replay_.add(classify(std::move(*thread), (now + now_ns()) / 2, accounts_));
  }
  replay_until(now_ns() - replay_delay);
}

void ProcessTimeline::describe(AccountId account, TimeEntry& entry,
                               supervisor::SiteReader& sites) const {
  const Line& line = accounts_.line(accounts_[account].line);
  const auto example = examples_.find(account);
  // The kernel's name tells its host stub from its caller, also for other accounts of that stack.
  std::string kernel = entry.what;
  if (example == examples_.end() && line.site.file.empty()) {
    const auto launch = std::ranges::find_if(
        examples_, [&](const auto& each) { return each.second.stack == line.stack; });
    if (launch != examples_.end()) kernel = accounts_[launch->first].what;
  }
  entry.site = line.stack != 0 ? sites.site(line.stack, true, kernel) : line.site;
  if (line.stack == 0) sites.add_source(entry.site);
  entry.site.stack.clear();
  if (example == examples_.end() || example->second.blocks == 0) return;
  const Site caller = sites.site(channel::native_part(example->second.stack), false);
  const bool is_frameworks = std::ranges::any_of(
      framework_libraries, [&](const auto& each) { return contains(caller.module, each.first); });
  if (is_frameworks || Launch{.kernel = entry.what, .site = caller}.is_built_in()) return;
  entry.grid = {example->second.blocks, 1, 1};
  entry.block = {example->second.threads_per_block, 1, 1};
}

std::optional<TimeUse> ProcessTimeline::time_use(supervisor::SiteReader& sites) {
  const Ns now = now_ns();
  if (recorded_.ended()) {
    read_spans(now);
    replay_until(std::numeric_limits<Ns>::max());
    replay_.finish(now);
  }
  auto use = summarise(
      replay_, accounts_,
      [&](AccountId account, TimeEntry& entry) { describe(account, entry, sites); }, started_, now);
  if (!use) return {};
  use->frameworks = frameworks_in(channel_, sites);
  use->gpus = gpus_in_use(channel_);
  use->cores = cores_;
  return use;
}

}  // namespace gpudoctor::timeline
