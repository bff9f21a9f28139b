#include "diagnosis/overrun_search.hpp"

#include <algorithm>
#include <utility>

#include "model/error_codes.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::uint64_t most_extra_bytes = 256 * mib;
constexpr std::uint64_t widest_access = 16;

enum class Result {
  clean,
  overran,
  misaligned,  ///< that length moves the buffer's start to where wide accesses fail
  unclear,
};

/// The least extra from `extra` up that leaves the buffer's start aligned for any access.
std::uint64_t aligned(const BufferName& buffer, std::uint64_t extra) {
  const std::uint64_t step = widest_access / buffer.element_bytes;
  return extra + (step - (*buffer.elements + extra) % step) % step;
}

bool is_resizable(const BufferName& buffer) {
  return buffer.elements > 0 && buffer.element_bytes > 0 && buffer.element_bytes <= widest_access;
}

/// A binary search. It starts over each time, and stops at the first lengths that have no rerun.
class Search {
 public:
  Search(const Evidence& run, std::span<const Evidence> reruns) : reruns_(reruns) {
    for (const KernelTotal& kernel : run.processes.front().kernels)
      threads_ = volume({volume(kernel.last.grid), volume(kernel.last.block), 1});
    for (const BufferName& buffer : run.observations.buffers) {
      if (!is_resizable(buffer)) continue;
      // Enough for a size in bytes that was meant in elements, and for every spare thread.
      const std::uint64_t wanted = std::max({8 * *buffer.elements, threads_, mib});
      ample_[buffer.name] =
          aligned(buffer, std::min(wanted, most_extra_bytes / buffer.element_bytes));
    }
  }

  std::optional<ExtraElements> untried;

  bool is_cured_by_room() { return !ample_.empty() && result_of(ample_) == Result::clean; }

  void measure(const BufferName& buffer) {
    if (!ample_.contains(buffer.name)) return;
    // With one buffer, the run that faulted has shown this already.
    if (ample_.size() > 1 && attempt(buffer, 0).first != Result::overran) return;
    std::uint64_t too_few = 0;
    std::uint64_t enough = ample_[buffer.name];
    const auto narrow = [&](std::uint64_t guess) {
      if (guess <= too_few || guess >= enough) return true;
      const auto [outcome, extra] = attempt(buffer, guess);
      if (outcome == Result::overran) too_few = extra;
      if (outcome != Result::clean) return outcome == Result::overran;
      return std::exchange(enough, std::min(enough, extra)) > extra;
    };
    // The usual two: one too far, and a missing test of the index.
    const std::uint64_t spare_threads = threads_ - std::min(threads_, *buffer.elements);
    narrow(1);
    narrow(spare_threads);
    if (enough == spare_threads) narrow(spare_threads - 1);
    while (enough - too_few > 1 &&
           narrow(std::min(16 * too_few + 16, too_few + (enough - too_few) / 2))) {
    }
  }

 private:
  /// With all other buffers long enough. Also gives the extra that was really tried.
  std::pair<Result, std::uint64_t> attempt(const BufferName& buffer, std::uint64_t extra) {
    ExtraElements extras = ample_;
    extras[buffer.name] = extra;
    const Result outcome = result_of(extras);
    if (outcome == Result::misaligned && aligned(buffer, extra) != extra)
      return attempt(buffer, aligned(buffer, extra));
    return {outcome, extra};
  }

  Result result_of(const ExtraElements& extras) {
    const auto rerun = std::ranges::find(reruns_, extras, &Evidence::extra_elements);
    if (rerun == reruns_.end()) {
      if (!untried) untried = extras;
      return Result::unclear;
    }
    if (rerun->succeeded()) return Result::clean;
    if (rerun->failed_with(code::illegal_address)) return Result::overran;
    return rerun->failed_with(code::misaligned_address) ? Result::misaligned : Result::unclear;
  }

  std::span<const Evidence> reruns_;
  std::uint64_t threads_ = 0;
  ExtraElements ample_;
};

}  // namespace

bool has_resizable_buffers(const Evidence& run) {
  return std::ranges::any_of(run.observations.buffers, is_resizable);
}

std::optional<ExtraElements> next_lengths(const Evidence& run, std::span<const Evidence> reruns) {
  Search search(run, reruns);
  if (search.is_cured_by_room()) {
    for (const BufferName& buffer : run.observations.buffers) search.measure(buffer);
  }
  return search.untried;
}

}  // namespace gpudoctor::diagnosis
