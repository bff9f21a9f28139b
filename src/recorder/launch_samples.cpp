#include "recorder/launch_samples.hpp"

#include "recorder/allocations.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {

[[gnu::cold, gnu::noinline]] void sample_launch(const channel::Launch& launch) {
  constexpr std::uint32_t most_for_a_site = 4;
  struct Sampled {
    std::uint32_t count;
    std::uint64_t last_pointers;
  };
  static constinit Mutex mutex;
  static constinit HashMap<Sampled, 1 << 14> sites;
  static constinit HashMap<bool, 1 << 14> kernels;

  if (launch.kernel == 0) return;
  std::uint64_t pointers = 0;
  for (std::uint32_t i = 0; i < launch.pointers.count; ++i)
    pointers = mix(pointers, launch.pointers.values[i]);
  const std::uint64_t key = mix(mix(0, launch.kernel), launch.stack) | 1;
  const Lock lock(mutex);
  auto& table = shared().sampled_launches;
  const Sampled* known = sites.find(key);
  // Room is kept first for new kernels, which the sanitizer's plan needs, and then for new sites.
  if (known != nullptr && (known->count == most_for_a_site || known->last_pointers == pointers ||
                           table.size() > table.capacity / 4))
    return;
  if (table.size() > table.capacity / 2 && kernels.find(launch.kernel) != nullptr) return;
  kernels.put(launch.kernel, true);
  sites.put(key, {known != nullptr ? known->count + 1 : 1, pointers});
  table.append(resolve_buffers(launch));
}

}  // namespace gpudoctor::recorder
