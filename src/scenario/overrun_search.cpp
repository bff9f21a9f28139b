#include "scenario/overrun_search.hpp"

#include <algorithm>
#include <utility>

#include "model/units.hpp"
#include "single_kernel/element.hpp"

namespace gpudoctor::scenario {
namespace {

constexpr int most_reruns = 64;
constexpr std::uint64_t most_extra_bytes = 256 * mib;
constexpr std::uint64_t widest_access = 16;

std::uint64_t bytes_each(const single_kernel::Argument& buffer) {
  return single_kernel::element_named(buffer.type)->bytes;
}

/// The least extra from `extra` up that leaves the buffer's start aligned for any access.
std::uint64_t aligned(const single_kernel::Argument& buffer, std::uint64_t extra) {
  const std::uint64_t step = widest_access / bytes_each(buffer);
  return extra + (step - (buffer.count + extra) % step) % step;
}

class Search {
 public:
  Search(const single_kernel::LaunchTask& task, const std::function<Rerun(const Extras&)>& rerun)
      : rerun_(rerun) {
    double threads = 1;
    for (std::size_t axis = 0; axis < task.grid.size(); ++axis)
      threads *= static_cast<double>(task.grid.at(axis)) * static_cast<double>(task.block.at(axis));
    threads_ = static_cast<std::uint64_t>(std::min(threads, exact_integer_limit));
    for (const single_kernel::Argument& buffer : task.arguments) {
      if (buffer.value || buffer.count == 0) continue;
      // Enough for a size in bytes that was meant in elements, and for every spare thread.
      const std::uint64_t wanted = std::max({8 * buffer.count, threads_, mib});
      ample_[buffer.name] =
          aligned(buffer, std::min(wanted, most_extra_bytes / bytes_each(buffer)));
    }
  }

  bool is_cured_by_room() { return !ample_.empty() && rerun_(ample_) == Rerun::clean; }

  void measure(const single_kernel::Argument& buffer) {
    if (!ample_.contains(buffer.name)) return;
    // With one buffer, the run that faulted has shown this already.
    if (ample_.size() > 1 && attempt(buffer, 0).first != Rerun::overran) return;
    std::uint64_t too_few = 0;
    std::uint64_t enough = ample_[buffer.name];
    const auto narrow = [&](std::uint64_t guess) {
      if (guess <= too_few || guess >= enough) return true;
      const auto [outcome, extra] = attempt(buffer, guess);
      if (outcome == Rerun::overran) too_few = extra;
      if (outcome != Rerun::clean) return outcome == Rerun::overran;
      return std::exchange(enough, std::min(enough, extra)) > extra;
    };
    // The usual two: one too far, and a missing test of the index.
    const std::uint64_t spare_threads = threads_ - std::min(threads_, buffer.count);
    narrow(1);
    narrow(spare_threads);
    if (enough == spare_threads) narrow(spare_threads - 1);
    while (enough - too_few > 1 &&
           narrow(std::min(16 * too_few + 16, too_few + (enough - too_few) / 2))) {
    }
  }

 private:
  /// With all other buffers long enough. Also gives the extra that was really tried.
  std::pair<Rerun, std::uint64_t> attempt(const single_kernel::Argument& buffer,
                                          std::uint64_t extra) {
    if (left_-- <= 0) return {Rerun::unclear, extra};
    Extras extras = ample_;
    extras[buffer.name] = extra;
    const Rerun outcome = rerun_(extras);
    if (outcome == Rerun::misaligned && aligned(buffer, extra) != extra)
      return attempt(buffer, aligned(buffer, extra));
    return {outcome, extra};
  }

  const std::function<Rerun(const Extras&)>& rerun_;
  std::uint64_t threads_ = 0;
  Extras ample_;
  int left_ = most_reruns;
};

}  // namespace

void search_for_overruns(const single_kernel::LaunchTask& task,
                         const std::function<Rerun(const Extras&)>& rerun) {
  Search search(task, rerun);
  if (!search.is_cured_by_room()) return;
  for (const single_kernel::Argument& buffer : task.arguments) search.measure(buffer);
}

}  // namespace gpudoctor::scenario
