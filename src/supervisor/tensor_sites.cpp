#include "supervisor/tensor_sites.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "model/text.hpp"
#include "supervisor/source_files.hpp"

namespace gpudoctor::supervisor {
namespace {

constexpr std::size_t listed_lines = 256;
constexpr std::size_t named_lines = 12;

struct Stack {
  channel::TensorSite site;
  channel::TensorTotals totals;
};

/// Returns 0 for a rise whose next step is overdue.
std::uint64_t steps_of(const channel::Rise& rise, channel::TensorTime now) {
  if (rise.steps < 2) return 0;
  // A loop that only loaded data is over once the model runs.
  if (rise.first.model_calls == rise.last.model_calls && now.model_calls > rise.last.model_calls)
    return 0;
  const std::uint64_t interval = (rise.last.step - rise.first.step) / (rise.steps - 1);
  return now.step - rise.last.step <= 3 * interval + 2 ? rise.steps : 0;
}

/// The call is often inside a package, as in the evaluation loop of Transformers.
bool concatenates(const Site& site) {
  const auto caller = std::ranges::find_if(
      site.stack, [](const Frame& frame) { return frame.owner != owner::framework; });
  if (caller == site.stack.end()) return false;
  const std::string text = source_line(caller->file, caller->line.value_or(0)).value_or("");
  return contains(text, "cat(") || contains(text, "concatenate(");
}

const char* name_of(channel::Purpose purpose) {
  constexpr std::array names{"other", "forward", "backward", "weights", "optimizer"};
  return names.at(static_cast<std::size_t>(purpose) % names.size());
}

/// A line takes its count of steps, and its stack, from the largest of its stacks.
std::vector<TensorSite> by_line(std::vector<Stack> stacks, channel::TensorTime time,
                                SiteReader& sites) {
  std::erase_if(stacks, [](const Stack& stack) { return stack.totals.live == 0; });
  std::ranges::stable_sort(stacks, std::greater{},
                           [](const Stack& stack) { return stack.totals.live_bytes; });
  std::vector<std::pair<TensorSite, channel::Index>> lines;
  std::map<std::tuple<std::string, int, int, std::string, bool, bool, bool>, std::size_t> known;
  for (const auto& [raw, totals] : stacks) {
    const channel::Index stack = channel::join_stacks(0, raw.stack);
    const bool many_freed = totals.live < totals.count.highest - totals.count.highest / 4;
    const TensorSite next{.site = sites.site(stack, false),
                          .device = raw.device,
                          .purpose = name_of(raw.purpose),
                          .for_backward = totals.for_backward != 0,
                          .steps_of_more_bytes = steps_of(totals.bytes, time),
                          .steps_of_more_tensors = many_freed ? 0 : steps_of(totals.count, time)};
    const auto [place, is_new] = known.emplace(
        std::tuple(next.site.file, next.site.line.value_or(0), next.device, next.purpose,
                   next.for_backward, next.steps_of_more_bytes > 2, next.steps_of_more_tensors > 2),
        lines.size());
    if (is_new) lines.emplace_back(next, stack);
    lines[place->second].first.live += totals.live;
    lines[place->second].first.live_bytes += totals.live_bytes;
  }
  std::ranges::stable_sort(lines, std::greater{},
                           [](const auto& line) { return line.first.live_bytes; });
  std::vector<TensorSite> all;
  for (auto& [line, stack] : lines) {
    if (all.size() == listed_lines) break;
    if (all.size() < named_lines) line.site = sites.site(stack, true);
    line.concatenates = line.steps_of_more_bytes != 0 && concatenates(line.site);
    all.push_back(std::move(line));
  }
  return all;
}

}  // namespace

std::optional<TensorUse> tensor_use(const channel::Tensors& tensors, SiteReader& sites) {
  if (tensors.sites.size() == 0) return {};
  std::vector<Stack> stacks;
  for (const channel::TensorSite& site : tensors.sites.all())
    stacks.push_back({site, site.peak_number == tensors.peak_number ? site.at_peak : site.now});
  const auto samples = tensors.samples.all();
  return TensorUse{
      .peak_bytes = tensors.peak_bytes,
      .last_bytes = tensors.live_bytes,
      .pool_peak_bytes = tensors.reserved_peak_bytes,
      .backward_passes = tensors.backward_passes,
      .peak_at_end = tensors.time_of_peak.step >= tensors.now.step - tensors.now.step / 10,
      .sampled_bytes = {samples.begin(), samples.end()},
      .at_peak = by_line(std::move(stacks), tensors.time_of_peak, sites)};
}

std::vector<TensorSite> tensors_at_last_shortage(const channel::Tensors& tensors,
                                                 SiteReader& sites) {
  std::vector<Stack> stacks;
  for (const channel::TensorSite& site : tensors.sites.all())
    stacks.push_back({site, site.at_shortage});
  return by_line(std::move(stacks), tensors.time_of_shortage, sites);
}

}  // namespace gpudoctor::supervisor
