#include "memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "capture.hpp"
#include "device.hpp"

namespace gpudoctor::driver_double {
namespace {

/// Like the driver, it hands a freed address to the next request of that size.
class Heap {
 public:
  Heap() {
    void* start = mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(start != MAP_FAILED, CUDA_ERROR_OPERATING_SYSTEM);
    start_ = next_ = reinterpret_cast<CUdeviceptr>(start);
  }

  CUdeviceptr take(std::size_t bytes) {
    if (const auto freed = freed_.find(bytes); freed != freed_.end()) {
      return freed_.extract(freed).mapped();
    }
    const auto address =
        round_up(next_, std::min(bytes, page_bytes) == page_bytes ? page_bytes : 512);
    require(holds(address, bytes), CUDA_ERROR_OUT_OF_MEMORY);
    next_ = address + bytes;
    return address;
  }

  void give_back(CUdeviceptr address, std::size_t bytes) { freed_.emplace(bytes, address); }

  [[nodiscard]] bool holds(CUdeviceptr address, std::size_t bytes) const {
    return address >= start_ && address + bytes <= start_ + capacity;
  }

  /// Freed whole pages are unmapped; a small buffer shares its page, which stays.
  [[nodiscard]] bool is_unmapped(CUdeviceptr address) const {
    return std::any_of(freed_.lower_bound(page_bytes), freed_.end(),
                       [&](const auto& freed) { return address - freed.second < freed.first; });
  }

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 39;
  CUdeviceptr start_ = 0;
  CUdeviceptr next_ = 0;
  std::multimap<std::size_t, CUdeviceptr> freed_;
};

std::size_t footprint(std::size_t bytes) {
  return round_up(bytes, bytes > mebibyte ? page_bytes : 512);
}

bool takes_device_memory(Kind kind) { return kind == Kind::plain || kind == Kind::pooled; }

CUdeviceptr allocate(Context& context, std::size_t bytes, Kind kind) {
  require(bytes != 0);
  auto& device = device_at(context.device);
  require(bytes <= device.total_bytes, CUDA_ERROR_OUT_OF_MEMORY);
  if (takes_device_memory(kind)) device.take(footprint(bytes));
  const auto address = the<Heap>().take(footprint(bytes));
  regions()[address] = {address, bytes, kind, &context, context.device};
  return address;
}

CUdeviceptr allocate_now(std::size_t bytes, Kind kind) {
  refuse_during_capture();
  return allocate(current_context(), bytes, kind);
}

void release(CUdeviceptr address) {
  const auto found = regions().find(address);
  require(found != regions().end() && found->second.kind != Kind::mapped);
  const auto bytes = footprint(found->second.bytes);
  if (takes_device_memory(found->second.kind)) device_at(found->second.device).free_bytes += bytes;
  if (the<Heap>().holds(address, bytes)) the<Heap>().give_back(address, bytes);
  regions().erase(found);
}

void release_when_idle(CUdeviceptr address) {
  if (address == 0) return;
  refuse_during_capture();
  await_streams(current_context());
  current_context();
  release(address);
}

bool may_use(const Context& context, const Region& region) {
  if (region.kind == Kind::mapped) return region.granted.contains(context.device);
  return !takes_device_memory(region.kind) || region.device == context.device ||
         context.peers.contains(region.context);
}

template <class Type>
void put(void* destination, Type value) {
  *static_cast<Type*>(destination) = value;
}

void describe(const Region& region, CUdeviceptr address, CUpointer_attribute attribute, void* out) {
  const auto type = region.kind == Kind::host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(out, region.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put<unsigned>(out, region.bytes == 0 ? 0U : static_cast<unsigned>(type));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(out, region.bytes == 0 ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put<unsigned>(out, region.kind == Kind::managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
      return put(out, region.rdma_capable ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put(out, region.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(out, region.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(out, region.bytes);
    default:
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
  }
}

CUdeviceptr address_of(void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

std::map<CUdeviceptr, Region>& regions() { return the<std::map<CUdeviceptr, Region>>(); }

Region* region_at(CUdeviceptr address) {
  const auto after = regions().upper_bound(address);
  if (after == regions().begin()) return nullptr;
  auto& region = std::prev(after)->second;
  return address - region.address < region.bytes ? &region : nullptr;
}

bool is_allocated(const Context& context, CUdeviceptr address, std::size_t bytes) {
  const auto* region = region_at(address);
  if (region == nullptr || !may_use(context, *region)) return false;
  const auto left = region->address + region->bytes - address;
  if (bytes <= left) return true;
  return region->kind == Kind::mapped && is_allocated(context, address + left, bytes - left);
}

bool kernel_can_reach(const Context& context, CUdeviceptr address, std::size_t bytes) {
  if (!the<Heap>().holds(address, bytes)) return is_allocated(context, address, bytes);
  const auto* region = region_at(address);
  return region != nullptr ? may_use(context, *region) : !the<Heap>().is_unmapped(address);
}

void free_memory(const Context& context) {
  for (const auto& [address, region] : std::map(regions())) {
    if (region.context == &context) release(address);
  }
}

extern "C" {

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return call(__func__, [&] {
    const auto& device = device_at(current_context().device);
    if (free != nullptr) *free = device.free_bytes;
    if (total != nullptr) *total = device.total_bytes;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return call(__func__, [&] { *address = allocate_now(bytes, Kind::plain); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                            unsigned element_bytes) {
  return call(__func__, [&] {
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    *pitch = round_up(width, 512);
    *address = allocate_now(*pitch * height, Kind::plain);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    *address = allocate_now(bytes, Kind::managed);
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return call(__func__, [&] { *pool = reinterpret_cast<CUmemoryPool>(&device_at(device)); });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return call(__func__,
              [&] { *address = allocate(*resolve(stream).context, bytes, Kind::pooled); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool,
                                 CUstream stream) {
  return call(__func__,
              [&] { *address = allocate(*resolve(stream).context, bytes, Kind::pooled); });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return call(__func__, [&] { release_when_idle(address); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  const auto release_in_order = [address] {
    return call("cuMemFreeAsync", [&] { release(address); });
  };
  return call(__func__, [&] {
    require(regions().contains(address) && regions()[address].kind != Kind::mapped);
    submit(resolve(stream), {release_in_order, CU_GRAPH_NODE_TYPE_MEM_FREE});
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned) {
  return call(__func__, [&] { *pointer = on_host(allocate_now(bytes, Kind::host)); });
}

CUresult cuMemAllocHost_v2(void** pointer, size_t bytes) {
  return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuMemFreeHost(void* pointer) {
  return call(__func__, [&] { release_when_idle(address_of(pointer)); });
}

CUresult cuMemHostRegister_v2(void* pointer, size_t bytes, unsigned flags) {
  constexpr unsigned known = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                             CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
  return call(__func__, [&] {
    require(bytes != 0 && (flags & ~known) == 0);
    refuse_during_capture();
    auto& context = current_context();
    const auto address = address_of(pointer);
    require(region_at(address) == nullptr && region_at(address + bytes - 1) == nullptr,
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    regions()[address] = {address, bytes, Kind::host, &context, context.device};
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return call(__func__, [&] {
    require(regions().contains(address_of(pointer)), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    release_when_idle(address_of(pointer));
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0 && is_allocated(current_context(), address_of(pointer), 1));
    *address = address_of(pointer);
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return call(__func__, [&] {
    const auto* region = region_at(address);
    require(region != nullptr, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = region->address;
    if (bytes != nullptr) *bytes = region->bytes;
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return call(__func__, [&] {
    require(region_at(address) != nullptr);
    describe(*region_at(address), address, attribute, value);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return call(__func__, [&] {
    const auto region = region_at(address) != nullptr ? *region_at(address) : Region{};
    for (unsigned index = 0; index < count; ++index) {
      describe(region, address, attributes[index], values[index]);
    }
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return call(__func__, [&] {
    require(region_at(address) != nullptr && region_at(address)->kind == Kind::plain);
    *handle = {};
  });
}
}

}  // namespace gpudoctor::driver_double
