#include <sys/mman.h>

#include <bit>

#include "device.hpp"
#include "memory.hpp"

// Mappings belong to no context, and outlive the one that made them.

namespace gpudoctor::driver_double {
namespace {

struct Backing {
  CUdevice device = 0;
  std::size_t bytes = 0;
  bool rdma_capable = false;
  int references = 1;  ///< the handle, and each mapping
};

struct VirtualMemory {
  std::map<CUmemGenericAllocationHandle, Backing> backings;
  CUmemGenericAllocationHandle last_handle = 0;
  std::map<CUdeviceptr, std::size_t> reservations;
};

void require_whole_pages(std::size_t bytes) { require(bytes != 0 && bytes % page_bytes == 0); }

CUdevice device_of(const CUmemAllocationProp& properties) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED &&
          properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return properties.location.id;
}

Backing& backing_of(CUmemGenericAllocationHandle handle) {
  require(the<VirtualMemory>().backings.contains(handle));
  return the<VirtualMemory>().backings[handle];
}

void drop_reference(CUmemGenericAllocationHandle handle) {
  auto& backing = backing_of(handle);
  if (--backing.references > 0) return;
  device_at(backing.device).free_bytes += backing.bytes;
  the<VirtualMemory>().backings.erase(handle);
}

bool is_reserved(CUdeviceptr address, std::size_t bytes) {
  const auto& reservations = the<VirtualMemory>().reservations;
  const auto after = reservations.upper_bound(address);
  if (after == reservations.begin()) return false;
  const auto& [start, reserved] = *std::prev(after);
  return address + bytes <= start + reserved;
}

/// The mappings that tile the range exactly.
std::vector<Region*> mappings_in(CUdeviceptr address, std::size_t bytes) {
  std::vector<Region*> found;
  for (const auto end = address + bytes; address < end; address += found.back()->bytes) {
    auto* region = region_at(address);
    require(region != nullptr && region->kind == Kind::mapped && region->address == address &&
            address + region->bytes <= end);
    found.push_back(region);
  }
  return found;
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags) {
  return call(__func__, [&] {
    device_at(device_of(*properties));
    *bytes = page_bytes;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr,
                             unsigned long long flags) {
  return call(__func__, [&] {
    require(flags == 0 && (alignment == 0 || std::has_single_bit(alignment)));
    require_whole_pages(bytes);
    void* start = mmap(nullptr, bytes + page_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    *address = round_up(reinterpret_cast<CUdeviceptr>(start), page_bytes);
    the<VirtualMemory>().reservations[*address] = bytes;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return call(__func__, [&] {
    require(is_reserved(address, bytes) && the<VirtualMemory>().reservations.erase(address) == 1);
    munmap(on_host(address), bytes);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return call(__func__, [&] {
    require(flags == 0);
    require_whole_pages(bytes);
    device_at(device_of(*properties)).take(bytes);
    *handle = ++the<VirtualMemory>().last_handle;
    the<VirtualMemory>().backings[*handle] = {properties->location.id, bytes,
                                              properties->allocFlags.gpuDirectRDMACapable != 0};
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call(__func__, [&] { drop_reference(handle); });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return call(__func__, [&] {
    auto& backing = backing_of(handle);
    require_whole_pages(address);
    require(flags == 0 && offset == 0 && bytes == backing.bytes && is_reserved(address, bytes) &&
            region_at(address) == nullptr);
    ++backing.references;
    regions()[address] = {address,        bytes,  Kind::mapped, nullptr,
                          backing.device, handle, {},           backing.rdma_capable};
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return call(__func__, [&] {
    for (const auto* mapping : mappings_in(address, bytes)) {
      drop_reference(mapping->backing);
      regions().erase(CUdeviceptr{mapping->address});
    }
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* accesses,
                        size_t count) {
  return call(__func__, [&] {
    for (auto* mapping : mappings_in(address, bytes)) {
      for (const auto& access : std::span(accesses, count)) {
        device_at(access.location.id);
        mapping->granted.erase(access.location.id);
        if (access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE) {
          mapping->granted.insert(access.location.id);
        }
      }
    }
  });
}
}

}  // namespace gpudoctor::driver_double
