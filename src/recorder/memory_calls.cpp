#include "recorder/memory_calls.hpp"

#include <cstring>

#include "recorder/alignment_padding.hpp"
#include "recorder/allocations.hpp"
#include "recorder/call_stack.hpp"
#include "recorder/captures.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/guard.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"
#include "recorder/streams.hpp"
#include "recorder/tensors.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::MemoryKind;

/// cuMemCreate memory lives until its handle is released and it is unmapped, in either order.
constinit Mutex physical_mutex;
constinit HashMap<Allocation, 1 << 16> physical;  // by handle; `address` is where it is mapped

std::uint64_t handle_key(CUmemGenericAllocationHandle handle) { return ~handle; }

bool guarding() { return session.settings.guard_alignment != 0; }

Allocation describe(const Context& context, MemoryKind kind, std::uint64_t bytes) {
  return {.bytes = bytes,
          .context = static_cast<std::uint16_t>(context.index),
          .device = static_cast<std::uint8_t>(context.device.load()),
          .kind = kind};
}

CUresult refuse(Call& call, CUresult result, const Allocation& wanted) {
  // For some impossible sizes the driver returns "invalid value" instead of "out of memory".
  constexpr std::uint64_t beyond_any_device = std::uint64_t{1} << 46;
  const bool too_large = result == CUDA_ERROR_OUT_OF_MEMORY ||
                         (result == CUDA_ERROR_INVALID_VALUE && wanted.bytes >= beyond_any_device);
  return too_large ? call.failed(result, shortage(wanted.device, wanted.bytes)) : result;
}

void count(Allocation& allocation) {
  allocation.number = ++shared().allocations;
  allocation.stack = capture_stack(static_cast<unsigned>(allocation.kind)).index;
  allocation.usage = static_cast<std::uint16_t>(
      add_usage(allocation.stack, allocation.device, allocation.kind, allocation.bytes));
  charge_budget(allocation.device, allocation.charge());
  sample_free_memory(allocation.device, Sample::if_changed, allocation.bytes);
  const bool can_be_guarded =
      allocation.kind == MemoryKind::plain || allocation.kind == MemoryKind::pitched;
  // A kernel reaches an array only through textures and surfaces, which check their bounds.
  if (guarding() && !can_be_guarded && allocation.kind != MemoryKind::array)
    ++shared().guard.other_kinds;
}

/// PyTorch's asynchronous allocator, and PyTorch without its pool, ask the driver for each tensor.
bool is_tensor(const Allocation& allocation) {
  if (allocation.kind != MemoryKind::stream_ordered && !is_pytorch_pool_off()) return false;
  return any_module(allocation.stack,
                    [](const char* path) { return std::strstr(path, "/libc10_cuda") != nullptr; });
}

CUresult allocate_as(Call& call, MemoryKind kind, CUdeviceptr* address, std::uint64_t bytes) {
  Context* context = address != nullptr && bytes != 0 ? current_context() : nullptr;
  if (context == nullptr) return call();
  Allocation allocation = describe(*context, kind, bytes);
  if (exceeds_budget(context->device, allocation.charge()))
    return refuse(call, CUDA_ERROR_OUT_OF_MEMORY, allocation);
  if (kind == MemoryKind::plain && guarding() && map_guarded(*context, allocation)) {
    *address = allocation.address;
  } else if (const CUresult result = call(); !ok(result)) {
    return refuse(call, result, allocation);
  }
  allocation.address = *address;
  count(allocation);
  allocation.is_tensor = channel::python_part(allocation.stack) != 0 && is_tensor(allocation);
  add_allocation(allocation);
  if (allocation.is_tensor) {
    add_tensor(*address, bytes, device_ordinal(context->device),
               channel::python_part(allocation.stack), 0);
  }
  return CUDA_SUCCESS;
}

void record_free(const Allocation& allocation) {
  if (allocation.is_tensor) remove_tensor(allocation.address);
  remove_allocation(allocation, capture_stack(0).index);
  refund_budget(allocation.device, allocation.charge());
  sample_free_memory(allocation.device, Sample::if_changed, allocation.bytes);
}

CUresult free_now(Call& call, CUdeviceptr address) {
  const auto allocation = find_allocation(address);
  if (!allocation) return call();
  if (allocation->guarded) {
    // cuMemFree waits for the device; unmapping does not.
    const ContextScope scope(context_at(allocation->context).handle);
    if (const CUresult result = driver.synchronize_context(); !ok(result)) return result;
    read_padding_checks();
    unmap_guarded(*allocation);
    record_free(*allocation);
    return CUDA_SUCCESS;
  }
  const CUresult result = call();
  if (ok(result)) record_free(*allocation);
  return result;
}

/// An array has no address. It is listed under its handle, with a bit set that no address has.
CUdeviceptr array_key(const void* array) { return key_of(array) | std::uint64_t{1} << 63; }

/// The driver gives the size only of an array without memory, so we make one of the same shape.
/// Returns 0 if the array takes no memory or the driver does not say.
std::uint64_t array_bytes(CUDA_ARRAY3D_DESCRIPTOR shape, std::optional<unsigned> levels,
                          CUdevice device) {
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return 0;
  shape.Flags |= CUDA_ARRAY3D_DEFERRED_MAPPING;
  CUDA_ARRAY_MEMORY_REQUIREMENTS needs{};
  if (CUmipmappedArray mipmap = nullptr;
      levels && ok(driver.create_mipmap(&mipmap, &shape, *levels))) {
    driver.mipmap_requirements(&needs, mipmap, device);
    driver.destroy_mipmap(mipmap);
  } else if (CUarray array = nullptr; !levels && ok(driver.create_array(&array, &shape))) {
    driver.array_requirements(&needs, array, device);
    driver.destroy_array(array);
  }
  return needs.size;
}

template <typename Handle>
CUresult allocate_array(Call& call, const Handle* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                        std::optional<unsigned> levels) {
  const Context* context = shape != nullptr ? current_context() : nullptr;
  if (context == nullptr) return call();
  Allocation allocation = describe(*context, MemoryKind::array, 0);
  {
    const ContextScope scope(context->handle);
    allocation.bytes = array_bytes(*shape, levels, device_ordinal(context->device));
  }
  if (allocation.bytes == 0) return call();
  const CUresult result =
      exceeds_budget(context->device, allocation.charge()) ? CUDA_ERROR_OUT_OF_MEMORY : call();
  if (!ok(result)) return refuse(call, result, allocation);
  allocation.address = array_key(*array);
  count(allocation);
  add_allocation(allocation);
  return result;
}

}  // namespace

CUresult allocate(Call& call, CUdeviceptr* address, std::size_t bytes) {
  return allocate_as(call, MemoryKind::plain, address, bytes);
}

CUresult allocate_pitched(Call& call, CUdeviceptr* address, std::size_t* pitch, std::size_t width,
                          std::size_t height, unsigned /*element_bytes*/) {
  Context* context = current_context();
  // Only the driver knows the pitch, so the real call comes first.
  const CUresult result = call();
  if (context == nullptr || width == 0 || height == 0) return result;
  Allocation allocation =
      describe(*context, MemoryKind::pitched, (ok(result) ? *pitch : width) * height);
  if (!ok(result)) return refuse(call, result, allocation);
  if (exceeds_budget(context->device, allocation.charge())) {
    driver.free_memory(*address);
    return refuse(call, CUDA_ERROR_OUT_OF_MEMORY, allocation);
  }
  if (guarding() && map_guarded(*context, allocation)) {
    driver.free_memory(*address);
    *address = allocation.address;
  }
  allocation.address = *address;
  count(allocation);
  add_allocation(allocation);
  return result;
}

CUresult allocate_managed(Call& call, CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate_as(call, MemoryKind::managed, address, bytes);
}

CUresult allocate_in_stream(Call& call, CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  if (is_capturing(call.resolve(stream))) return call();
  mark_before_other_work(call.resolve(stream));
  return allocate_as(call, MemoryKind::stream_ordered, address, bytes);
}

CUresult allocate_from_pool(Call& call, CUdeviceptr* address, std::size_t bytes,
                            CUmemoryPool /*pool*/, CUstream stream) {
  return allocate_in_stream(call, address, bytes, stream);
}

CUresult free_buffer(Call& call, CUdeviceptr address) {
  mark_all_streams();
  return free_now(call, address);
}

CUresult free_in_stream(Call& call, CUdeviceptr address, CUstream stream) {
  return is_capturing(call.resolve(stream)) ? call() : free_now(call, address);
}

CUresult create_flat_array(Call& call, const CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (shape == nullptr) return call();
  const CUDA_ARRAY3D_DESCRIPTOR full{.Width = shape->Width,
                                     .Height = shape->Height,
                                     .Format = shape->Format,
                                     .NumChannels = shape->NumChannels};
  return create_array(call, array, &full);
}

CUresult create_array(Call& call, const CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return allocate_array(call, array, shape, std::nullopt);
}

CUresult create_mipmap(Call& call, const CUmipmappedArray* array,
                       const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
  return allocate_array(call, array, shape, levels);
}

CUresult destroy_array(Call& call, const void* array) {
  return free_buffer(call, array_key(array));
}

CUresult create_physical(Call& call, CUmemGenericAllocationHandle* handle, std::size_t bytes,
                         const CUmemAllocationProp* properties, unsigned long long /*flags*/) {
  if (properties == nullptr || properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return call();
  Allocation memory{.bytes = bytes,
                    .device = static_cast<std::uint8_t>(device_index(properties->location.id)),
                    .kind = MemoryKind::mapped};
  const CUresult result = exceeds_budget(memory.device, bytes) ? CUDA_ERROR_OUT_OF_MEMORY : call();
  if (!ok(result)) return refuse(call, result, memory);
  count(memory);
  const Lock lock(physical_mutex);
  if (physical.put(handle_key(*handle), memory) == nullptr) {
    drop_usage(memory.usage, bytes);
    note_loss(channel::lost_allocations);
  }
  return result;
}

CUresult release_physical(Call& call, CUmemGenericAllocationHandle handle) {
  const Lock lock(physical_mutex);
  const CUresult result = call();
  const Allocation* memory = ok(result) ? physical.find(handle_key(handle)) : nullptr;
  if (memory == nullptr) return result;
  if (const auto mapping = find_allocation(memory->address);
      mapping && mapping->number == memory->number) {
    add_allocation(*memory);
  } else {
    drop_usage(memory->usage, memory->bytes);
    refund_budget(memory->device, memory->charge());
  }
  physical.erase(handle_key(handle));
  return result;
}

CUresult map_physical(Call& call, CUdeviceptr address, std::size_t bytes, std::size_t /*offset*/,
                      CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  const CUresult result = call();
  if (!ok(result)) return result;
  const Lock lock(physical_mutex);
  Allocation* memory = physical.find(handle_key(handle));
  if (memory == nullptr) return result;
  memory->address = address;
  Allocation mapping = *memory;
  mapping.bytes = bytes;
  mapping.usage = 0;
  add_allocation(mapping);
  return result;
}

CUresult unmap_physical(Call& call, CUdeviceptr address, std::size_t bytes) {
  const CUresult result = call();
  // One call may unmap several neighbours.
  for (CUdeviceptr next = address; ok(result) && next < address + bytes;) {
    const auto mapping = find_allocation(next);
    if (!mapping) break;
    record_free(*mapping);
    next += mapping->bytes;
  }
  return result;
}

CUresult get_address_range(Call& call, CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address) {
  const auto allocation = guarding() ? allocation_around(address) : std::nullopt;
  if (!allocation || !allocation->guarded) return call();
  if (base != nullptr) *base = allocation->address;
  if (bytes != nullptr) *bytes = allocation->bytes;
  return CUDA_SUCCESS;
}

CUresult get_ipc_handle(Call& call, CUipcMemHandle* /*handle*/, CUdeviceptr address) {
  const CUresult result = call();
  const auto allocation = !ok(result) && guarding() ? allocation_around(address) : std::nullopt;
  if (allocation && allocation->guarded) note_loss(channel::guard_broke_ipc);
  return result;
}

}  // namespace gpudoctor::recorder
