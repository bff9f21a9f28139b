#include "recorder/marker_sharing.hpp"

#include <utility>

#include "channel/progress.hpp"
#include "recorder/hash_map.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Launch;

/// A fault in any repeat of one launch gives the same report, so this many can share a marker.
constexpr std::uint32_t repeats_per_marker = 16;
constexpr std::uint32_t launches_per_rare_marker = 16;

/// Identical launches have the same hash. It is never 0.
std::uint64_t hash_of(const Launch& launch) {
  const auto pair = [](std::uint64_t high, std::uint32_t low) { return high << 32 | low; };
  const auto& [grid, block, shared_bytes] = launch.geometry;
  std::uint64_t hash = mix(0, pair(launch.kernel, launch.stack));
  hash = mix(mix(hash, pair(launch.graph, shared_bytes)), pair(grid[0], block[0]));
  hash = mix(mix(hash, pair(grid[1], block[1])), pair(grid[2], block[2]));
  const channel::Pointers& pointers = launch.pointers;
  for (std::uint32_t i = 0; i < pointers.count; ++i)
    hash = mix(hash + pointers.positions[i], pointers.values[i]);
  return mix(hash, pointers.zeros) | 1;
}

/// cuBLAS often splits a product into several kernels. Its user needs the line, and not which of
/// them faulted. Most faults come in the first steps, so those still get a marker for each kernel.
bool continues_operation(Stream& stream, const Launch& launch) {
  constexpr std::uint32_t launches_per_marker = 4;
  constexpr std::uint64_t marked_launches = 64;
  Stream::Operation& last = stream.operation;
  const Index stack =
      (launch.flags & Launch::by_cublas) != 0 ? channel::python_part(launch.stack) : 0;
  channel::Kernel* kernel = shared().kernels.find(launch.kernel);
  const bool continues =
      stack != 0 && stack == last.python_stack && launch.kernel != last.last_kernel &&
      last.launches < launches_per_marker && kernel != nullptr &&
      std::atomic_ref(kernel->launches).load(std::memory_order_relaxed) >= marked_launches;
  last = {stack, launch.kernel, continues ? last.launches + 1 : 1};
  return continues;
}

bool continues_quick_series(Stream& stream, std::uint64_t hash) {
  stream.repeats = std::exchange(stream.launch_hash, hash) == hash ? stream.repeats + 1 : 0;
  Stream::Pace& pace = stream.pace;
  if (stream.repeats % repeats_per_marker != 0) return pace.quick;
  if (stream.repeats == 0) {
    pace = {};
    return false;
  }
  const std::uint64_t now = now_ns();
  const std::uint64_t done = channel::progress(shared(), stream.slot);
  if (now - pace.looked_ns < quick_ns && done >= pace.done + channel::end_of(2))
    pace.advanced_ns = now;
  pace = {done, now, pace.advanced_ns, now - pace.advanced_ns < quick_ns};
  return false;
}

}  // namespace

bool shares_marker(Stream& stream, const Launch& launch, bool must_share) {
  if (session.settings.few_markers()) {
    stream.repeats = stream.marker_pending ? stream.repeats + 1 : 0;
    return stream.repeats % launches_per_rare_marker != 0 || must_share;
  }
  // Each rule starts afresh after another's launches, so that their groups do not merge.
  const std::uint64_t hash = hash_of(launch);
  if (!stream.marker_pending) stream.safe_repeats.end_group();
  if (stream.safe_repeats.joins_group(launch, hash, stream.slot)) {
    stream.operation = {};
    stream.launch_hash = 0;
    return true;
  }
  const bool is_same_operation = continues_operation(stream, launch);
  if (is_same_operation) stream.launch_hash = 0;
  const bool shares = is_same_operation || continues_quick_series(stream, hash) || must_share;
  if (shares) stream.safe_repeats.end_group();
  return shares;
}

}  // namespace gpudoctor::recorder
