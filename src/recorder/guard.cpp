#include "recorder/guard.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>

#include "recorder/alignment_padding.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

/// Rounding each buffer up to whole pages may waste this share of the device's memory.
constexpr std::uint64_t waste_divisor = 8;
/// Fewer than the table of live buffers holds, so that we recognise each guarded buffer at its
/// free.
constexpr std::uint64_t most_buffers = 32768;

struct Range {
  CUdeviceptr start;
  std::uint64_t bytes;
};

constinit Mutex mutex;
constinit std::uint64_t page = 0;
constinit std::uint64_t most_waste = 0;
constinit std::uint64_t waste = 0;
constinit std::uint64_t buffers = 0;
constinit std::array<Range, 4096> quarantine{};
constinit std::uint64_t quarantined = 0;

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t step) {
  return (bytes + step - 1) / step * step;
}

std::uint64_t aligned_bytes(const Allocation& allocation) {
  return round_up(allocation.bytes, session.settings.guard_alignment);
}

std::uint64_t mapped_bytes(const Allocation& allocation) {
  return round_up(allocation.bytes, page) + (allocation.padded ? page : 0);
}

Range mapping_of(const Allocation& allocation) {
  return {allocation.address / page * page, mapped_bytes(allocation)};
}

CUresult grant(const Range& mapping, CUdevice device) {
  const CUmemAccessDesc access{.location = {CU_MEM_LOCATION_TYPE_DEVICE, device},
                               .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  return driver.set_access(mapping.start, mapping.bytes, &access, 1);
}

void grant_peers(const Allocation& allocation) {
  if (!allocation.guarded) return;
  for (std::uint64_t peers = context_at(allocation.context).peers; peers != 0; peers &= peers - 1) {
    grant(mapping_of(allocation), std::countr_zero(peers));
  }
}

/// Network cards can reach memory from cuMemAlloc. Memory from cuMemCreate has to ask for that.
CUmemAllocationProp properties_for(CUdevice device) {
  int rdma = 0;
  driver.device_attribute(&rdma, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED,
                          device);
  return {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
          .location = {CU_MEM_LOCATION_TYPE_DEVICE, device},
          .allocFlags = {.gpuDirectRDMACapable = static_cast<unsigned char>(rdma != 0)}};
}

bool reserve_waste(const Allocation& allocation, const CUmemAllocationProp& properties) {
  const Lock lock(mutex);
  if (page == 0) {
    std::size_t granularity = 0;
    if (!ok(driver.granularity(&granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM)))
      return false;
    page = granularity;
    shared().pytorch_pool_off = is_pytorch_pool_off() ? 1 : 0;
    most_waste = free_memory(allocation.device).free / waste_divisor;
  }
  const std::uint64_t wasted = mapped_bytes(allocation) - allocation.bytes;
  if (buffers == most_buffers || waste + wasted > most_waste) return false;
  waste += wasted;
  ++buffers;
  return true;
}

void return_waste(const Allocation& allocation) {
  const Lock lock(mutex);
  waste -= mapped_bytes(allocation) - allocation.bytes;
  --buffers;
}

bool back_with_memory(const Range& mapping, const CUmemAllocationProp& properties) {
  CUmemGenericAllocationHandle memory = 0;
  if (!ok(driver.create_memory(&memory, mapping.bytes, &properties, 0))) return false;
  const bool mapped = ok(driver.map(mapping.start, mapping.bytes, 0, memory, 0));
  // The mapping keeps the memory alive without the handle.
  driver.release_memory(memory);
  if (mapped && ok(grant(mapping, properties.location.id))) return true;
  if (mapped) driver.unmap(mapping.start, mapping.bytes);
  return false;
}

bool place(Context& context, Allocation& allocation, const CUmemAllocationProp& properties) {
  const std::uint64_t bytes = mapped_bytes(allocation);
  CUdeviceptr reserved = 0;
  if (!ok(driver.reserve_addresses(&reserved, bytes + 2 * page, 0, 0, 0))) return false;
  if (!back_with_memory({reserved + page, bytes}, properties)) {
    driver.free_addresses(reserved, bytes + 2 * page);
    return false;
  }
  allocation.address =
      reserved + page + round_up(allocation.bytes, page) - aligned_bytes(allocation);
  allocation.guarded = true;
  grant_peers(allocation);
  if (alignment_padding_of(allocation) != 0) fill_padding(context, allocation);
  return true;
}

}  // namespace

bool is_pytorch_pool_off() {
  const char* value = std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
  return value != nullptr && std::strcmp(value, "1") == 0;
}

bool map_guarded(Context& context, Allocation& allocation) {
  const channel::Device* device = shared().devices.find(context.device);
  if (device == nullptr || allocation.bytes > device->total_bytes) return false;
  const CUmemAllocationProp properties = properties_for(device->index);
  allocation.padded = session.settings.padded_allocation == shared().allocations + 1;
  const ContextScope scope(context.handle);
  if (reserve_waste(allocation, properties) && !place(context, allocation, properties))
    return_waste(allocation);

  channel::GuardCounts& counts = shared().guard;
  ++(allocation.guarded ? counts.guarded : counts.over_budget);
  if (alignment_padding_of(allocation) != 0) ++counts.with_padding;
  return allocation.guarded;
}

void unmap_guarded(const Allocation& allocation) {
  const Range mapping = mapping_of(allocation);
  driver.unmap(mapping.start, mapping.bytes);
  return_waste(allocation);
  const Lock lock(mutex);
  Range& oldest = quarantine[quarantined++ % quarantine.size()];
  if (oldest.bytes != 0) driver.free_addresses(oldest.start, oldest.bytes);
  oldest = {mapping.start - page, mapping.bytes + 2 * page};
}

void share_guarded(Context& owner, CUdevice peer) {
  owner.peers |= std::uint64_t{1} << peer % 64;
  visit_allocations(owner, grant_peers);
}

std::uint64_t alignment_padding_of(const Allocation& allocation) {
  return allocation.guarded && !allocation.padded ? aligned_bytes(allocation) - allocation.bytes
                                                  : 0;
}

}  // namespace gpudoctor::recorder
