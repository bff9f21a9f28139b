#include "timeline/summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <span>

#include "model/describe.hpp"

namespace gpudoctor::timeline {
namespace {

using Totals = std::map<AccountId, Tally>;

constexpr std::uint64_t fewest_repeats = 4;

/// `steps` is the number of steps that it came in, of `all_steps`.
bool is_warm_up(const Account& account, std::uint64_t steps, std::uint64_t all_steps) {
  if (account.activity == importing) return true;
  // Libraries load each of their kernels when a shape first needs it.
  if (account.kind == "code_load") return steps < std::max(fewest_repeats, all_steps / 2);
  return (account.activity == spent_on::compiling || account.activity == spent_on::allocation) &&
         steps < fewest_repeats;
}

/// The steps in which an account came, as far as the periods tell.
struct Presence {
  std::uint64_t steps = 0;
  std::uint64_t last_step = 0;      ///< from 1
  Ns idle = 0;                      ///< in those steps
  std::uint64_t minor_periods = 0;  ///< others, in which it took far less than at its longest
};

/// Its time spills a little into its neighbours, because samples are milliseconds apart.
std::map<AccountId, Presence> presence_in(std::span<const BookedPeriod> periods,
                                          AccountId first_work) {
  constexpr Ns longest_spill = 15 * ms;
  std::map<AccountId, Ns> longest;
  for (const BookedPeriod& period : periods) {
    for (const auto& [account, tally] : period.tallies)
      longest[account] = std::max(longest[account], tally.idle);
  }
  std::map<AccountId, Presence> all;
  std::uint64_t step = 1;
  for (const BookedPeriod& period : periods) {
    for (const auto& [account, tally] : period.tallies) {
      Presence& presence = all[account];
      if (tally.idle < std::min(longest[account] / 10, longest_spill)) {
        ++presence.minor_periods;
        continue;
      }
      presence.idle += tally.idle;
      if (std::exchange(presence.last_step, step) != step) ++presence.steps;
    }
    step += period.tally_of(first_work).count;
  }
  return all;
}

bool is_pause(const Account& account, Ns idle, const Presence& presence, const Steps& all) {
  constexpr Ns shortest = 50 * ms;
  constexpr std::uint64_t first_part = 5;
  // A short one may be a line that is often run and rarely sampled.
  if (idle < shortest || in_ms(idle) < 2 * all.fastest_ms) return false;
  const bool is_early = presence.last_step * first_part <= all.count;
  // A late compilation is no warm-up, even if it is too rare to be a cause.
  if (account.activity == spent_on::compiling) return !is_early && presence.steps < fewest_repeats;
  // Before the first samples, ordinary host work has an account of its own, and makes no step slow.
  const bool slows_steps =
      in_ms(idle) <= 2 * (all.slowest_ms - all.fastest_ms) * static_cast<double>(presence.steps);
  return account.activity == spent_on::host_work && slows_steps &&
         (presence.steps == 1 || is_early);
}

void sort_largest_first(std::vector<TimeEntry>& entries) {
  std::ranges::stable_sort(entries, std::greater{}, &TimeEntry::ms);
}

void set_apart_what_happened_once(TimeUse& use, Totals& totals, const Accounts& accounts,
                                  const Describer& describe, std::map<AccountId, Presence> presence,
                                  AccountId first_work) {
  constexpr std::size_t most_pauses = 3;
  double once_ms = 0;
  for (auto& [id, tally] : totals) {
    const Account& account = accounts[id];
    const std::uint64_t steps = presence[id].steps;
    // A line that takes time in most steps stays a loss. Only its rare long calls are set apart.
    const bool is_regular =
        account.activity != importing &&
        presence[id].minor_periods >= std::max(fewest_repeats, presence[first_work].steps / 2);
    const Ns rare = is_regular ? presence[id].idle : tally.idle;
    if (account.activity == spent_on::compiling)
      tally.count = steps + (is_regular ? presence[id].minor_periods : 0);
    if (is_pause(account, rare, presence[id], *use.steps)) {
      describe(id, use.pauses.emplace_back(TimeEntry{.activity = account.activity,
                                                     .what = account.what,
                                                     .idle_ms = in_ms(rare),
                                                     .count = steps}));
    } else if (is_warm_up(account, steps, presence[first_work].steps)) {
      use.warm_up_ms += in_ms(rare);
    } else {
      continue;
    }
    once_ms += in_ms(rare);
    tally.idle -= rare;
    if (!is_regular) tally = {};
  }
  sort_largest_first(use.pauses);
  use.pauses.resize(std::min(use.pauses.size(), most_pauses));
  once_ms = std::min(once_ms, use.shares.idle_ms);
  use.steps->mean_ms *= 1 - use.shares.share_of(once_ms);
  use.shares.idle_ms -= once_ms;
}

/// What comes before the first step is start-up, unless the GPU had real work then.
TimeShares outside(std::span<const BookedPeriod> all, const FoundSteps& steps) {
  constexpr double real_work = 0.25;
  TimeShares before;
  TimeShares after;
  for (const BookedPeriod& period : all) {
    if (period.end <= steps.first) before += period.shares;
    if (period.end > steps.end) after += period.shares;
  }
  // The last period runs on to the calls that a program makes at its exit.
  if (all.back().end > steps.end) after.idle_ms -= all.back().shares.idle_ms;
  if (before.share_of(before.busy_ms) >= real_work) after += before;
  return after;
}

/// Adds up the entries that have one key. Each sum keeps the words and the site of its largest
/// part.
template <typename Key>
std::vector<TimeEntry> grouped(std::vector<TimeEntry> entries, Key key_of) {
  sort_largest_first(entries);
  std::vector<TimeEntry> sums;
  std::map<std::string, std::size_t> positions;
  for (TimeEntry& entry : entries) {
    const auto [position, is_new] = positions.try_emplace(key_of(entry), sums.size());
    if (is_new) {
      sums.push_back(std::move(entry));
    } else {
      sums[position->second] += entry;
    }
  }
  sort_largest_first(sums);
  return sums;
}

std::string place_of(const TimeEntry& entry) { return describe(entry.site.frame()); }

/// Keeps the largest entries of each activity, and adds the rest up.
std::vector<TimeEntry> losses_among(std::vector<TimeEntry> entries) {
  constexpr int most_per_activity = 6;
  const auto key_of = [](const TimeEntry& entry) {
    return entry.activity + entry.what + entry.site.file + place_of(entry);
  };
  entries = grouped(std::move(entries), key_of);
  std::map<std::string, int> counts;
  for (TimeEntry& entry : entries) {
    if (++counts[entry.activity] <= most_per_activity) continue;
    entry.site = {};
    entry.kind.clear();
    entry.what.clear();
  }
  return grouped(std::move(entries), key_of);
}

void add_entries(TimeUse& use, const Totals& totals, const Accounts& accounts,
                 const Describer& describe) {
  constexpr std::size_t most_listed = 10;
  constexpr Ns short_work = 10 * us;
  // Finding a line takes time, so the many tiny entries go without.
  const double tiny_ms = use.shares.total_ms() / 2000;
  std::vector<TimeEntry> losses;
  std::vector<TimeEntry> kernels;
  for (const auto& [id, tally] : totals) {
    const Account& account = accounts[id];
    TimeEntry entry{account.activity, account.kind,      account.what,      {},
                    in_ms(tally.gpu), in_ms(tally.idle), in_ms(tally.host), tally.count,
                    tally.bytes};
    if (entry.ms() + entry.host_ms <= 0 && entry.count == 0) continue;
    if (entry.ms() >= tiny_ms) describe(id, entry);
    const bool is_kernel = account.activity == spent_on::kernel;
    if (is_kernel) use.launches += tally.count;
    if (is_kernel && tally.gpu < short_work * static_cast<Ns>(tally.count))
      use.short_work_ms += entry.gpu_ms;
    (is_kernel ? kernels : losses).push_back(std::move(entry));
  }
  use.losses = losses_among(std::move(losses));
  use.kernels = grouped(kernels, [](const TimeEntry& entry) { return entry.what + entry.kind; });
  use.lines = grouped(std::move(kernels),
                      [](const TimeEntry& entry) { return entry.site.file + place_of(entry); });
  std::erase_if(use.lines, [](const TimeEntry& entry) { return !entry.site.is_known(); });
  for (auto* list : {&use.kernels, &use.lines}) list->resize(std::min(list->size(), most_listed));
}

/// To the microsecond, which keeps the recording small.
TimeShares rounded(TimeShares shares) {
  for (double* part : {&shares.busy_ms, &shares.copying_ms, &shares.waiting_ms, &shares.idle_ms})
    *part = std::round(*part * 1000) / 1000;
  return shares;
}

void add_typical_step(TimeUse& use, const OneStep& step, const Accounts& accounts,
                      const Describer& describe) {
  constexpr std::size_t longest_name = 80;
  std::map<AccountId, std::string> places;
  std::map<std::uint32_t, std::uint32_t> streams{{0, 0}};
  use.typical_step_ms = in_ms(step.length);
  for (const Piece& piece : step.pieces) {
    const Account& account = accounts[piece.account];
    const auto [place, is_new] = places.try_emplace(piece.account);
    if (is_new) {
      TimeEntry entry{.what = account.what};
      describe(piece.account, entry);
      if (entry.site.is_known()) place->second = place_of(entry);
    }
    const auto stream = streams.try_emplace(piece.stream, streams.size()).first->second;
    const bool is_named = account.activity == spent_on::kernel && !account.what.starts_with('(');
    use.typical_step.push_back(
        {stream, account.activity,
         (is_named ? short_name(account.what) : account.what).substr(0, longest_name),
         place->second, in_ms(piece.begin), in_ms(piece.end - piece.begin)});
  }
}

}  // namespace

std::optional<TimeUse> summarise(const Replay& replay, const Accounts& accounts,
                                 const Describer& describe, Ns started, Ns now) {
  const std::vector<BookedPeriod> all = replay.periods();
  if (all.empty()) return {};
  auto steps = replay.steps().find();
  std::span<const BookedPeriod> counted = all;
  if (steps) {
    const auto first = std::ranges::lower_bound(all, steps->begin, {}, &BookedPeriod::begin);
    const auto last =
        std::ranges::upper_bound(first, all.end(), steps->end, {}, &BookedPeriod::end);
    // A loop that is a small part of the work says nothing of the rest.
    constexpr Ns least_part = 100;
    if (first == last ||
        (last[-1].end - first->begin) * least_part < all.back().end - steps->first) {
      steps.reset();
    } else {
      counted = {first, last};
    }
  }
  const Ns first_step = steps ? steps->first : all.front().begin;
  TimeUse use{.start_up_ms = in_ms(std::max<Ns>(first_step - started, 0)),
              .warm_up_ms = in_ms(counted.front().begin - first_step),
              .afterwards_ms = in_ms(std::max<Ns>(now - counted.back().end, 0))};
  Totals totals;
  for (const BookedPeriod& period : counted) {
    use.shares += period.shares;
    use.unseen_ms += in_ms(period.unseen);
    for (const auto& [account, tally] : period.tallies) totals[account] += tally;
  }
  for (const BookedPeriod& period : all) {
    use.periods.push_back({in_ms(period.begin - started), rounded(period.shares),
                           steps ? period.tally_of(steps->first_work).count : 0});
  }
  if (steps) {
    use.steps = steps->figures;
    use.outside_steps = outside(all, *steps);
    TimeEntry first_work{.what = accounts[steps->first_work].what};
    describe(steps->first_work, first_work);
    use.steps->first_line = std::move(first_work.site);
    set_apart_what_happened_once(use, totals, accounts, describe,
                                 presence_in(counted, steps->first_work), steps->first_work);
    add_typical_step(use, replay.pieces().typical_step(*steps), accounts, describe);
  }
  add_entries(use, totals, accounts, describe);
  return use;
}

}  // namespace gpudoctor::timeline
