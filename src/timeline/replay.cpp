#include "timeline/replay.hpp"

#include <algorithm>
#include <array>

namespace gpudoctor::timeline {

enum class Replay::Role : std::uint8_t {
  launching,
  call_or_arguments,
  device_copy,
  value_read,
  device_wait,
  blocking_launch,
  small_upload,
  small_download,
  pageable_upload,
  pageable_download,
  pinned_copy,
  allocation,
  code_load,
  unsampled,
};

namespace {

using channel::Span;

/// A framework takes up to this long between two launches.
constexpr Ns longest_dispatch = 200 * us;
/// And up to this long before the first, as in an optimizer's step.
constexpr Ns longest_preparation = 2 * ms;
/// So few launches between two blocking calls exist only because the work is done piece by piece.
constexpr std::uint32_t most_in_burst = 4;
constexpr std::uint64_t most_value_bytes = 16;
constexpr std::size_t most_remembered = 65536;

Ns begin_of(const Span& span) { return static_cast<Ns>(span.begin_ns); }
Ns end_of(const Span& span) { return static_cast<Ns>(span.end_ns); }

template <typename Map>
auto& remember(Map& map, const typename Map::key_type& key) {
  if (map.size() == most_remembered) map.clear();
  return map[key];
}

/// For copies that were not timed. The rates are low ones, in bytes a nanosecond.
Ns time_to_copy(const Span& span) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 40;
  const bool crosses_link = (span.flags & (Span::to_host | Span::to_device)) != 0;
  const std::uint64_t rate = (span.flags & Span::pageable) != 0 ? 8 : crosses_link ? 20 : 500;
  return us + static_cast<Ns>(std::min(span.amount, most_bytes) / rate);
}

}  // namespace

Replay::Replay(Accounts& accounts, const Durations& durations, std::int32_t main_thread)
    : accounts_(accounts),
      durations_(durations),
      gpu_(durations, periods_, steps_, pieces_),
      launching_threads_{main_thread} {}

AccountId Replay::account_of(Role role, LineId line) {
  constexpr auto words = std::to_array<std::array<std::string_view, 3>>({
      {spent_on::launching, "", "prepares launches"},
      {spent_on::launching, host_kind::call_or_arguments, "prepares a launch or its arguments"},
      {spent_on::kernel, "", "(copy or fill on the device)"},
      {spent_on::sync, "value_read", "reads a value from the GPU"},
      {spent_on::sync, "device_wait", "waits for the GPU"},
      {spent_on::sync, "launch_blocking", "waits for each launch"},
      {spent_on::small_copy, "upload", "makes a small copy to the GPU"},
      {spent_on::small_copy, "download", "makes a small copy from the GPU"},
      {spent_on::pageable_copy, "upload", "copies from pageable memory"},
      {spent_on::pageable_copy, "download", "copies to pageable memory"},
      {spent_on::pinned_copy, "", "copies to or from pinned memory"},
      {spent_on::allocation, "", "allocates or frees memory"},
      {spent_on::compiling, "code_load", "loads GPU code"},
      {spent_on::host_work, "before_line", "works before this line"},
  });
  const auto index = static_cast<std::size_t>(role);
  const auto [known, is_new] = known_accounts_.try_emplace(line * words.size() + index);
  if (is_new) {
    const auto& [activity, kind, what] = words.at(index);
    known->second = accounts_.id_of({activity, kind, std::string(what), line});
  }
  return known->second;
}

void Replay::book(AccountId account, Ns idle, Ns host) {
  const bool waits = accounts_[account].activity == spent_on::other_ranks;
  periods_.book(waits ? GpuState::waiting : GpuState::idle, idle);
  periods_.book(account, {.idle = idle, .host = host});
}

void Replay::spend(AccountId account, Ns until) {
  const Ns begin = gpu_.now();
  if (until <= begin) return;
  const Ns idle = gpu_.advance(until);
  book(account, idle, until - begin);
  lost_lead_ -= std::min(lost_lead_, idle);
  pieces_.add({0, account, begin, until});
}

/// After a blocking call the queue is empty, so launches that would have been hidden now show.
void Replay::spend_launching(AccountId account, Ns until) {
  if (compiling_) return spend(*compiling_, until);
  const Ns begin = gpu_.now();
  Ns idle = gpu_.advance(until);
  pieces_.add({0, account, begin, until});
  if (const Ns hidden = std::min(lost_lead_, idle); hidden > 0 && blocker_) {
    book(*blocker_, hidden, 0);
    lost_lead_ -= hidden;
    idle -= hidden;
  }
  if (launches_since_ > most_in_burst) return book(account, idle, 0);
  if (burst_.empty() || burst_.back().first != account) burst_.emplace_back(account, 0);
  burst_.back().second += idle;
}

void Replay::release_burst(std::optional<AccountId> blocking_call) {
  for (const auto& [account, idle] : burst_) book(blocking_call.value_or(account), idle, 0);
  burst_.clear();
}

void Replay::take_sample() {
  const AccountId id = samples_.front().account;
  const Account& account = accounts_[id];
  compiling_ = account.activity == spent_on::compiling ? std::optional(id) : std::nullopt;
  if (account.activity == spent_on::sync) last_read_line_ = account.line;
  samples_.pop_front();
}

/// For a sample in a short gap. Returns nothing if it shows other work.
std::optional<AccountId> Replay::launching_in(const HostSample& sample, const Call& next) {
  if (sample.preparing == Preparing::yes) return account_of(Role::launching, next.line);
  // The line may just have computed what it uploads.
  const Span& span = next.span;
  const bool uploads_data =
      (span.flags & Span::to_device) != 0 &&
      ((span.flags & Span::pageable) != 0 || span.amount > channel::small_copy_bytes);
  const LineId line = accounts_[sample.account].line;
  if (sample.preparing == Preparing::no || uploads_data || !launching_lines_.contains(line))
    return {};
  return account_of(Role::call_or_arguments, line);
}

/// The time between two calls.
void Replay::spend_gap(const Call& next, Ns until) {
  while (!samples_.empty() && samples_.front().time <= gpu_.now()) take_sample();
  const Ns length = until - gpu_.now();
  if (length < longest_dispatch)
    return spend_launching(account_of(Role::launching, next.line), until);
  const auto spend_as = [&](const HostSample& sample, Ns end) {
    const auto launching = length < longest_preparation ? launching_in(sample, next) : std::nullopt;
    if (launching) return spend_launching(*launching, end);
    spend(sample.account, end);
  };
  // A gap may be too short for a sample. The last one that fell before the same call stands in.
  const std::uint64_t key =
      (std::uint64_t{last_line_} << 32 | next.line) << 1 | (length < longest_preparation ? 1 : 0);
  bool is_sampled = false;
  for (; !samples_.empty() && samples_.front().time <= until; take_sample()) {
    remember(last_sample_before_, key) = samples_.front();
    spend_as(samples_.front(), samples_.front().time);
    is_sampled = true;
  }
  const auto known = last_sample_before_.find(key);
  const bool happens_once = known != last_sample_before_.end() &&
                            (accounts_[known->second.account].activity == spent_on::compiling ||
                             accounts_[known->second.account].activity == importing);
  if (known != last_sample_before_.end() && (is_sampled || !happens_once)) {
    spend_as(known->second, until);
  } else {
    spend_as({.account = compiling_.value_or(account_of(Role::unsampled, next.line)),
              .preparing = Preparing::yes},
             until);
  }
}

/// `wait` runs the GPU to the end of the call, and returns its idle time.
void Replay::block(AccountId account, bool counts, const std::function<Ns()>& wait) {
  const Ns begin = gpu_.now();
  const Ns idle = wait();
  const Ns length = gpu_.now() - begin;
  pieces_.add({0, account, begin, gpu_.now()});
  if (compiling_) return book(*compiling_, idle, length);
  book(account, idle, length - idle);
  if (counts) periods_.book(account, {.count = 1});
  release_burst(account);
  lost_lead_ = (launches_since_ == 0 ? lost_lead_ : 0) + length - idle;
  blocker_ = account;
  launches_since_ = 0;
}

void Replay::launch(const Call& call, const QueuedWork& work) {
  const Span& span = call.span;
  if (++launches_since_ == most_in_burst + 1) release_burst({});
  launches_since_ = std::min(launches_since_, most_in_burst + 1);
  if ((span.flags & Span::blocking) != 0) {
    gpu_.push(span.stream, work);
    return block(account_of(Role::blocking_launch, call.line), true,
                 [&] { return gpu_.wait(gpu_.end_of(span.stream), end_of(span)); });
  }
  const AccountId launching = account_of(Role::launching, call.line);
  periods_.book(launching, {.count = 1});
  if ((span.flags & Span::first_use) != 0 && !compiling_) {
    spend(accounts_.id_of({importing}), end_of(span));
  } else {
    spend_launching(launching, end_of(span));
  }
  gpu_.push(span.stream, work);
}

void Replay::add_launch(const Call& call, bool may_begin_step) {
  constexpr Ns shortest_kernel = 2 * us;
  const Span& span = call.span;
  const bool is_first = (span.flags & Span::first_use) != 0;
  last_upload_.reset();
  // With shapes that never repeat, the same kernel's last time is the best guess.
  Ns& last = last_durations_.try_emplace(call.kernel, shortest_kernel).first->second;
  if (!is_first) last = durations_.of(span.subject, span.ticket).value_or(last);
  const bool is_collective = accounts_[call.kernel].activity == spent_on::other_ranks;
  launch(call, {.state = is_collective ? GpuState::waiting : GpuState::busy,
                .account = call.kernel,
                .key = span.subject,
                .ticket = span.ticket,
                .estimate = last,
                .loading = is_first ? end_of(span) - begin_of(span) : 0,
                .launch = span.amount,
                .may_begin_step = may_begin_step});
}

void Replay::add_copy(const Call& call) {
  const Span& span = call.span;
  const auto has = [&](Span::Flag flag) { return (span.flags & flag) != 0; };
  const bool uploads = has(Span::to_device);
  const bool is_small = span.amount <= channel::small_copy_bytes;
  const Role role = !uploads && !has(Span::to_host)               ? Role::device_copy
                    : !uploads && span.amount <= most_value_bytes ? Role::value_read
                    : is_small             ? (uploads ? Role::small_upload : Role::small_download)
                    : !has(Span::pageable) ? Role::pinned_copy
                    : uploads              ? Role::pageable_upload
                                           : Role::pageable_download;
  QueuedWork work{.state = role == Role::device_copy ? GpuState::busy : GpuState::copying,
                  .account = account_of(role, call.line),
                  .key = is_small ? 0 : span.subject,
                  .ticket = span.ticket,
                  .estimate = time_to_copy(span),
                  .bytes = span.amount,
                  .may_begin_step = !compiling_};
  // One such upload among launches is an operand, and costs what a launch does.
  const bool is_quick = role == Role::small_upload && !has(Span::blocking);
  const bool follows_upload =
      std::exchange(last_upload_, is_quick ? std::optional(work.account) : std::nullopt)
          .has_value();
  if (is_quick && !follows_upload) {
    spend_launching(account_of(Role::launching, call.line), end_of(span));
    return gpu_.push(span.stream, work);
  }
  if (role == Role::device_copy || (role == Role::pinned_copy && !has(Span::blocking)))
    return launch(call, work);
  // A large copy runs during its call, once the stream has come to it.
  if (const Ns length = end_of(span) - begin_of(span); !is_small)
    work.estimate = gpu_.is_empty(span.stream) ? length : std::min(work.estimate, length);
  gpu_.push(span.stream, work);
  block(role == Role::pinned_copy ? account_of(Role::device_wait, call.line) : work.account,
        role == Role::pinned_copy, [&] {
          return has(Span::blocking) ? gpu_.wait(gpu_.end_of(span.stream), end_of(span))
                                     : gpu_.advance(end_of(span));
        });
}

void Replay::add_sync(const Call& call) {
  const Span& span = call.span;
  std::optional<Position> position;
  if (span.kind == Span::stream_sync) position = gpu_.end_of(span.stream);
  if (span.kind == Span::event_sync) position = remember(events_, span.subject);
  // A framework makes a blocking copy as a copy and a wait.
  const bool repeats_wait = blocker_ && launches_since_ == 0 &&
                            (call.line == last_line_ || accounts_[*blocker_].line == call.line);
  std::optional<AccountId> account = repeats_wait ? blocker_ : std::nullopt;
  if (last_upload_ && call.line == last_line_) account = last_upload_;
  block(account.value_or(account_of(Role::device_wait, call.line)), !account,
        [&] { return gpu_.wait(position, end_of(span)); });
}

void Replay::add_host_call(const Call& call) {
  // A pool answers sooner.
  constexpr Ns shortest_allocation = 10 * us;
  const Ns end = end_of(call.span);
  if (call.span.kind == Span::code_load) {
    spend(compiling_.value_or(account_of(Role::code_load, call.line)), end);
  } else if (end - begin_of(call.span) >= shortest_allocation) {
    block(account_of(Role::allocation, call.line), true, [&] { return gpu_.advance(end); });
  } else {
    spend_launching(account_of(Role::launching, call.line), end);
  }
}

void Replay::add(Call call) {
  constexpr std::size_t most_threads = 1024;
  const Span& span = call.span;
  const bool is_work = span.kind == Span::launch || span.kind == Span::copy;
  if (gpu_.now() == 0) {
    if (!is_work) return;
    gpu_.restart(begin_of(span));
    periods_.cut_if_due(gpu_.now());
  }
  if (span.kind == Span::event_record) {
    remember(events_, span.subject) = gpu_.end_of(span.stream);
    return;
  }
  if (span.kind == Span::stream_wait)
    return gpu_.push(span.stream, {.awaited = remember(events_, span.subject)});
  if (launching_threads_.size() == most_threads)
    launching_threads_.erase(--launching_threads_.end());
  if (span.kind == Span::launch) launching_threads_.insert(span.thread);
  // The waits of a helper thread hold nothing up.
  const bool is_helper = !launching_threads_.contains(span.thread);
  if (is_helper && !is_work) return;
  const bool has_line = call.line != 0;
  const bool downloads = (span.flags & Span::to_host) != 0;
  if (has_line && span.kind == Span::launch) launching_lines_.insert(call.line);
  if (!has_line) call.line = downloads && last_read_line_ != 0 ? last_read_line_ : last_line_;
  spend_gap(call, is_helper ? end_of(span) : begin_of(span));
  if (span.kind == Span::launch) {
    add_launch(call, has_line || !compiling_);
  } else if (span.kind == Span::copy) {
    add_copy(call);
  } else if (span.kind == Span::allocation || span.kind == Span::code_load) {
    add_host_call(call);
  } else {
    add_sync(call);
  }
  last_line_ = call.line;
}

void Replay::skip_to(Ns time) {
  if (gpu_.now() == 0 || time <= gpu_.now()) return;
  periods_.book_unseen(time - gpu_.now());
  gpu_.restart(time);
}

void Replay::finish(Ns end) {
  release_burst({});
  if (gpu_.now() != 0)
    spend(account_of(Role::launching, last_line_), std::min(gpu_.expected_end(), end));
}

}  // namespace gpudoctor::timeline
