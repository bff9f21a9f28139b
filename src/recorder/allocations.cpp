#include "recorder/allocations.hpp"

#include "recorder/graph_arguments.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/host_memory.hpp"
#include "recorder/mutex.hpp"
#include "recorder/thread_state.hpp"

namespace gpudoctor::recorder {
namespace {

struct Freed {
  Allocation allocation;
  Index stack;
  std::uint64_t launches_before;
};

struct Site {
  Index usage;
  std::uintptr_t last_thread;
};

constinit Mutex mutex;
constinit HashMap<Allocation, 1 << 18> live;
constinit HashMap<Site, 8192> sites;
constinit std::array<Freed, 4096> freed{};
constinit std::atomic<std::uint64_t> freed_count = 0;
constinit std::uint64_t buffer_bytes = 0;
/// Lets a launch look for freed addresses without a lock. A collision drops the older address.
constinit std::array<std::atomic<CUdeviceptr>, 4096> freed_filter{};
/// For each of those, the start of a live buffer that is known to end at that address, or 0.
constinit std::array<std::atomic<CUdeviceptr>, freed_filter.size()> buffer_before{};

/// A bit for each 32 MiB that ever held a buffer. Java and some collectors take thousands of
/// segmentation faults on purpose, which must not each search all buffers.
constinit std::array<std::atomic<std::uint64_t>, 4096> used_ranges{};
constexpr int range_bits = 25;

std::atomic<std::uint64_t>& word_of_range(std::uint64_t range) {
  return used_ranges[range / 64 % used_ranges.size()];
}

bool is_in_used_range(CUdeviceptr address) {
  const std::uint64_t range = address >> range_bits;
  return (word_of_range(range) >> range % 64 & 1) != 0;
}

std::atomic<CUdeviceptr>& start_before(CUdeviceptr address) {
  return buffer_before[mix(0, address) % buffer_before.size()];
}

std::atomic<CUdeviceptr>& filter_slot(CUdeviceptr address) {
  return freed_filter[mix(0, address) % freed_filter.size()];
}

bool contains(const Allocation& allocation, CUdeviceptr address) {
  return address - allocation.address < allocation.bytes;
}

void subtract(Index index, std::uint64_t bytes) {
  channel::Usage* usage = shared().usage.find(index);
  if (usage == nullptr) return;
  --usage->now.live;
  usage->now.live_bytes -= bytes;
  if (usage->kind != channel::MemoryKind::context) buffer_bytes -= bytes;
}

void grow(channel::Usage& usage, std::uint64_t bytes) {
  usage.now.live_bytes += bytes;
  usage.now.peak_bytes = std::max(usage.now.peak_bytes, usage.now.live_bytes);
  if (usage.kind == channel::MemoryKind::context) return;
  buffer_bytes += bytes;
  auto& peak = shared().free_memory.peak_buffer_bytes;
  peak = std::max(peak, buffer_bytes);
}

void retire(const Allocation& allocation, Index stack) {
  subtract(allocation.usage, allocation.bytes);
  freed[freed_count++ % freed.size()] = {allocation, stack, shared().launch_numbers};
  start_before(allocation.address) = 0;
  filter_slot(allocation.address) = allocation.address;
  note_buffer_freed(allocation.address, Layer::buffer, stack);
}

const Allocation* live_around(CUdeviceptr address) {
  const Allocation* found = live.find(address);
  if (found != nullptr) return found;
  live.for_each([&](const Allocation& allocation) {
    if (contains(allocation, address)) found = &allocation;
  });
  return found;
}

channel::Buffer describe(const Allocation& allocation) {
  return {.number = allocation.number,
          .address = allocation.address,
          .bytes = allocation.bytes,
          .stack = allocation.stack,
          .guarded = allocation.guarded};
}

std::optional<channel::Buffer> buffer_holding(CUdeviceptr address, std::uint64_t launch) {
  const Freed* before = nullptr;
  const Freed* after = nullptr;
  for (std::uint64_t age = 1;
       age <= std::min<std::uint64_t>(freed_count, freed.size()) && before == nullptr; ++age) {
    const Freed& entry = freed[(freed_count - age) % freed.size()];
    if (contains(entry.allocation, address))
      (entry.launches_before < launch ? before : after) = &entry;
  }
  if (after != nullptr) return describe(after->allocation);
  if (const Allocation* allocation = live_around(address)) return describe(*allocation);
  if (before == nullptr) return {};
  channel::Buffer buffer = describe(before->allocation);
  buffer.freed = 1;
  buffer.freed_stack = before->stack;
  return buffer;
}

/// Finds the buffer that was live at the launch and that ends just before the address.
std::optional<channel::Buffer> buffer_ending_at(CUdeviceptr address, std::uint64_t launch) {
  const auto buffer = buffer_holding(address - 1, launch);
  const bool ends_there =
      buffer && buffer->freed == 0 && buffer->address + buffer->bytes == address;
  return ends_there ? buffer : std::nullopt;
}

bool has_pointer_between(const channel::Pointers& pointers, CUdeviceptr begin, CUdeviceptr end) {
  return std::ranges::any_of(std::span(pointers.values).first(pointers.count),
                             [&](CUdeviceptr value) { return value >= begin && value < end; });
}

/// The end of one buffer is often the start of the next, which may have been freed. If the launch
/// also has a pointer into the first buffer, the two are a range of that buffer.
std::optional<channel::Buffer> buffer_at(CUdeviceptr address, const channel::Launch& launch) {
  auto buffer = buffer_holding(address, launch.number);
  if (!buffer || buffer->freed == 0) return buffer;
  const auto before = buffer_ending_at(address, launch.number);
  if (before && has_pointer_between(launch.pointers, before->address, address)) return before;
  buffer->ends_live_buffer = before ? 1 : 0;
  return buffer;
}

/// The driver may have reused a freed address for memory that we do not track, such as host memory.
bool driver_knows(CUdeviceptr address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* result = &type;
  return !ok(driver.pointer_attributes(1, &attribute, &result, address)) || type != 0;
}

[[gnu::cold, gnu::noinline]] void note_if_stale(const channel::Launch& launch,
                                                CUdeviceptr address) {
  if (start_before(address) == 0) {
    // This search is slow, and a program may pass the same range to every launch.
    const Lock lock(mutex);
    if (const auto before = buffer_ending_at(address, launch.number))
      start_before(address) = before->address;
  }
  if (const CUdeviceptr start = start_before(address);
      start != 0 && has_pointer_between(launch.pointers, start, address))
    return;
  filter_slot(address) = 0;
  if (driver_knows(address)) return;
  add_stale_launch(resolve_pointers(launch));
}

}  // namespace

std::uint64_t Allocation::charge() const {
  if (kind == channel::MemoryKind::managed || (kind == channel::MemoryKind::mapped && usage == 0))
    return 0;
  // The driver packs small buffers into one page, and rounds large ones up to whole pages.
  constexpr std::uint64_t page = 2 << 20;
  const std::uint64_t step = bytes > page / 2 ? page : 512;
  return bytes + std::min((step - bytes % step) % step, ~bytes);
}

Index add_usage(Index stack, Index device, channel::MemoryKind kind, std::uint64_t bytes) {
  const Lock lock(mutex);
  const auto key = [&] {
    return std::uint64_t{stack} << 32 | device << 8 | static_cast<unsigned>(kind) << 1 | 1;
  };
  auto& table = shared().usage;
  Site* site = sites.find(key());
  // Python stacks are many. Losing them does less harm than losing the bytes.
  if (site == nullptr && table.size() >= table.capacity / 2) {
    stack = channel::native_part(stack);
    site = sites.find(key());
  }
  if (site == nullptr)
    site = sites.put(key(), {table.append({.stack = stack, .device = device, .kind = kind})});
  channel::Usage* usage = site != nullptr ? shared().usage.find(site->usage) : nullptr;
  if (usage == nullptr) return 0;
  if (site->last_thread != thread_id()) ++usage->threads;
  site->last_thread = thread_id();
  ++usage->now.made;
  ++usage->now.live;
  grow(*usage, bytes);
  return site->usage;
}

void grow_usage(Index usage, std::uint64_t bytes) {
  const Lock lock(mutex);
  if (channel::Usage* known = shared().usage.find(usage)) grow(*known, bytes);
}

void drop_usage(Index usage, std::uint64_t bytes) {
  const Lock lock(mutex);
  subtract(usage, bytes);
}

void freeze_usage() {
  const Lock lock(mutex);
  for (channel::Usage& usage : shared().usage.all()) usage.at_shortage = usage.now;
}

bool add_allocation(const Allocation& allocation) {
  note_buffer_made(allocation.address, Layer::buffer, allocation.bytes, allocation.stack);
  const Lock lock(mutex);
  for (std::uint64_t range = allocation.address >> range_bits;
       range <= (allocation.address + allocation.bytes) >> range_bits; ++range)
    word_of_range(range) |= std::uint64_t{1} << range % 64;
  if (filter_slot(allocation.address) == allocation.address) filter_slot(allocation.address) = 0;
  // Another thread has freed the old buffer at this address, and has not recorded that yet.
  if (const Allocation* old = live.find(allocation.address);
      old != nullptr && old->number != allocation.number) {
    subtract(old->usage, old->bytes);
  }
  if (live.put(allocation.address, allocation) != nullptr) return true;
  // We would not recognise the free of this buffer, so counting it would look like a leak.
  subtract(allocation.usage, allocation.bytes);
  note_loss(channel::lost_allocations);
  return false;
}

std::optional<Allocation> find_allocation(CUdeviceptr address) {
  const Lock lock(mutex);
  const Allocation* found = live.find(address);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::optional<Allocation> allocation_around(CUdeviceptr address) {
  if (!is_in_used_range(address)) return {};
  const Lock lock(mutex);
  const Allocation* found = live_around(address);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::optional<channel::Buffer> device_buffer_at(CUdeviceptr address) {
  // In a signal handler, this thread may hold the lock itself.
  if (!is_in_used_range(address) || !mutex.try_lock_for(1000 * ns_per_ms)) return {};
  const auto buffer = buffer_holding(address, UINT64_MAX);
  mutex.unlock();
  return buffer;
}

std::optional<channel::Buffer> device_buffer_below(CUdeviceptr address) {
  // An offset in bytes that is added to a double* lands up to this many times too far.
  constexpr std::uint64_t reach = sizeof(double);
  if (driver_knows(address)) return {};
  const Lock lock(mutex);
  const Allocation* nearest = nullptr;
  live.for_each([&](const Allocation& each) {
    if (each.address <= address && (nearest == nullptr || each.address > nearest->address))
      nearest = &each;
  });
  if (nearest == nullptr || (address - nearest->address) / reach >= nearest->bytes) return {};
  return describe(*nearest);
}

void remove_allocation(const Allocation& allocation, Index freed_at) {
  const Lock lock(mutex);
  const Allocation* found = live.find(allocation.address);
  if (found == nullptr || found->number != allocation.number) return;
  retire(*found, freed_at);
  live.erase(allocation.address);
}

void forget_allocations(const Context& context, AllocationVisitor before_each) {
  const Lock lock(mutex);
  live.erase_if([&](const Allocation& allocation) {
    // Pools and cuMemCreate memory belong to the device, and outlive a context.
    const bool outlives = allocation.kind == channel::MemoryKind::stream_ordered ||
                          allocation.kind == channel::MemoryKind::mapped;
    if (allocation.context != context.index || outlives) return false;
    before_each(allocation);
    retire(allocation, 0);
    return true;
  });
}

void visit_allocations(const Context& context, AllocationVisitor visit) {
  const Lock lock(mutex);
  live.for_each([&](const Allocation& allocation) {
    if (allocation.context == context.index) visit(allocation);
  });
}

channel::ResolvedLaunch resolve_pointers(const channel::Launch& launch) {
  const Lock lock(mutex);
  channel::ResolvedLaunch resolved{.launch = launch};
  std::size_t found = 0;
  for (std::uint32_t i = 0; i < launch.pointers.count; ++i) {
    auto buffer = buffer_at(launch.pointers.values[i], launch);
    // Host memory may begin just where a buffer ends.
    if (!buffer && !buffer_ending_at(launch.pointers.values[i], launch.number))
      resolved.unreachable[i] = unreachable_region(launch.pointers.values[i], launch);
    // A freed address inside a struct proves nothing, because padding often holds old addresses.
    if (!buffer || (buffer->freed != 0 && (launch.pointers.whole >> i & 1) == 0)) continue;
    buffer->position = launch.pointers.positions[i];
    resolved.buffers[found++] = *buffer;
  }
  return resolved;
}

channel::ResolvedLaunch resolve_buffers(const channel::Launch& launch) {
  const Lock lock(mutex);
  channel::ResolvedLaunch resolved{.launch = launch};
  std::size_t found = 0;
  for (std::uint32_t i = 0; i < launch.pointers.count; ++i) {
    const Allocation* allocation = live_around(launch.pointers.values[i]);
    if (allocation == nullptr) continue;
    resolved.buffers[found] = describe(*allocation);
    resolved.buffers[found++].position = launch.pointers.positions[i];
  }
  return resolved;
}

std::uint64_t buffers_freed() { return freed_count.load(std::memory_order_relaxed); }

void add_stale_launch(const channel::ResolvedLaunch& launch) {
  const Lock lock(mutex);
  auto& stale = shared().stale;
  if (stale.size() < stale.capacity) stale.append(launch);
}

void check_for_freed_arguments(const channel::Launch& launch) {
  if (freed_count.load(std::memory_order_relaxed) == 0) return;
  for (std::uint32_t i = 0; i < launch.pointers.count; ++i) {
    const CUdeviceptr address = launch.pointers.values[i];
    if ((launch.pointers.whole >> i & 1) != 0 && filter_slot(address) == address)
      note_if_stale(launch, address);
  }
}

}  // namespace gpudoctor::recorder
