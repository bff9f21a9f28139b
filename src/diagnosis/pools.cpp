#include "diagnosis/pools.hpp"

#include <algorithm>

#include "model/units.hpp"

namespace gpudoctor::diagnosis {

std::uint64_t bytes_of(Tensors tensors) {
  std::uint64_t bytes = 0;
  for (const TensorSite& line : tensors) bytes += line.live_bytes;
  return bytes;
}

bool is_model_state(const TensorSite& line) {
  return line.purpose == "weights" || line.purpose == "optimizer";
}

LiveTensors largest_tensors(Tensors tensors) {
  constexpr std::size_t listed = 3;
  LiveTensors fact{.total_bytes = bytes_of(tensors)};
  for (const TensorSite& line : tensors) {
    const auto same = std::ranges::find_if(fact.held, [&](const HeldMemory& held) {
      const bool same_label = held.type == line.purpose ||
                              (held.type == "other" && line.purpose == "forward") ||
                              (held.type == "forward" && line.purpose == "other");
      return same_label && held.from.file == line.site.file && held.from.line == line.site.line;
    });
    if (same == fact.held.end()) {
      fact.held.push_back(
          {line.live_bytes, line.live, line.purpose, "PyTorch", "", line.site.frame()});
    } else {
      same->bytes += line.live_bytes;
      same->count += line.live;
    }
  }
  std::ranges::stable_sort(fact.held, std::greater{}, &HeldMemory::bytes);
  fact.held.resize(std::min(fact.held.size(), listed));
  std::erase_if(fact.held,
                [&](const HeldMemory& held) { return held.bytes < fact.total_bytes / 50; });
  return fact;
}

std::optional<std::uint64_t> cached_bytes(const Shortage& figures) {
  if (!figures.pool_reserved_bytes || !figures.pool_allocated_bytes) return {};
  return *figures.pool_reserved_bytes -
         std::min(*figures.pool_reserved_bytes, *figures.pool_allocated_bytes);
}

void add_pool_evidence(const Process& process, Shortage& figures) {
  const auto& tensors = process.memory.tensors;
  if (!tensors || tensors->pool_peak_bytes != 0) return;
  const std::uint64_t peak = tensors->peak_bytes;
  if (figures.pool_allocated_bytes.value_or(peak) >= peak - peak / 8)
    figures.tensors = tensors->at_peak;
}

std::optional<PreallocatedPool> preallocated_pool(const Process& process) {
  constexpr std::uint64_t smallest = 128 * mib;
  PreallocatedPool pool;
  std::uint64_t blocks = 0;
  for (const SiteUsage& usage : process.memory.sites) {
    if (usage.is_context() || (usage.site.pool != "XLA" && usage.site.pool != "TensorFlow"))
      continue;
    if (usage.peak_bytes <= pool.bytes) continue;
    pool = {usage.site.pool, usage.peak_bytes};
    blocks = usage.made;
  }
  // A pool that grows on demand takes many blocks.
  return pool.bytes >= smallest && blocks == 1 ? std::optional(pool) : std::nullopt;
}

}  // namespace gpudoctor::diagnosis
