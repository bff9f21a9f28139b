#include <algorithm>
#include <chrono>

#include "device.hpp"
#include "stream.hpp"

// Arrays take device memory and hold no data. Every channel of an element has four bytes.

struct CUarray_st {
  CUdevice device;
  std::size_t bytes;
  bool has_memory;
};

namespace gpudoctor::driver_double {
namespace {

using Array = CUarray_st;

CUresult create(const char* name, CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR& shape,
                unsigned levels) {
  return call(name, [&] {
    Array made{current_context().device, 0, (shape.Flags & CUDA_ARRAY3D_DEFERRED_MAPPING) == 0};
    for (unsigned level = 0; level < levels; ++level) {
      const auto extent = [&](std::size_t full) { return std::max<std::size_t>(full >> level, 1); };
      made.bytes +=
          extent(shape.Width) * extent(shape.Height) * extent(shape.Depth) * shape.NumChannels * 4;
    }
    if (made.has_memory) device_at(made.device).take(made.bytes);
    *array = handles<Array>().add(made);
  });
}

}  // namespace

extern "C" {

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return create(__func__, array,
                {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels}, 1);
}

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return create(__func__, array, *shape, 1);
}

CUresult cuArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS* needs, CUarray array,
                                      CUdevice) {
  return call(__func__, [&] {
    require(!handles<Array>()[array].has_memory);
    needs->size = array->bytes;
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return call(__func__, [&] {
    if (handles<Array>()[array].has_memory) device_at(array->device).free_bytes += array->bytes;
    handles<Array>().remove(array);
  });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                unsigned levels) {
  return create(__func__, reinterpret_cast<CUarray*>(array), *shape, levels);
}

CUresult cuMipmappedArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS* needs,
                                               CUmipmappedArray array, CUdevice device) {
  return cuArrayGetMemoryRequirements(needs, reinterpret_cast<CUarray>(array), device);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return cuArrayDestroy(reinterpret_cast<CUarray>(array));
}

CUresult cuMemcpyHtoAAsync_v2(CUarray array, size_t offset, const void*, size_t bytes,
                              CUstream stream) {
  const auto work = [bytes] {
    std::this_thread::sleep_for(std::chrono::milliseconds(bytes));
    return CUDA_SUCCESS;
  };
  return call(__func__, [&] {
    require(offset + bytes <= handles<Array>()[array].bytes);
    submit(resolve(stream), {work, CU_GRAPH_NODE_TYPE_MEMCPY});
  });
}
}

}  // namespace gpudoctor::driver_double
