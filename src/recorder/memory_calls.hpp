#pragma once

#include "recorder/call.hpp"

// Hooks for the calls that allocate and free device memory.

namespace gpudoctor::recorder {

CUresult allocate(Call& call, CUdeviceptr* address, std::size_t bytes);
CUresult allocate_pitched(Call& call, CUdeviceptr* address, std::size_t* pitch, std::size_t width,
                          std::size_t height, unsigned element_bytes);
CUresult allocate_managed(Call& call, CUdeviceptr* address, std::size_t bytes, unsigned flags);
CUresult allocate_in_stream(Call& call, CUdeviceptr* address, std::size_t bytes, CUstream stream);
CUresult allocate_from_pool(Call& call, CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                            CUstream stream);
CUresult free_buffer(Call& call, CUdeviceptr address);
CUresult free_in_stream(Call& call, CUdeviceptr address, CUstream stream);

CUresult create_flat_array(Call& call, const CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape);
CUresult create_array(Call& call, const CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape);
CUresult create_mipmap(Call& call, const CUmipmappedArray* array,
                       const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels);
CUresult destroy_array(Call& call, const void* array);

CUresult create_physical(Call& call, CUmemGenericAllocationHandle* handle, std::size_t bytes,
                         const CUmemAllocationProp* properties, unsigned long long flags);
CUresult release_physical(Call& call, CUmemGenericAllocationHandle handle);
CUresult map_physical(Call& call, CUdeviceptr address, std::size_t bytes, std::size_t offset,
                      CUmemGenericAllocationHandle handle, unsigned long long flags);
CUresult unmap_physical(Call& call, CUdeviceptr address, std::size_t bytes);

CUresult get_address_range(Call& call, CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address);
CUresult get_ipc_handle(Call& call, CUipcMemHandle* handle, CUdeviceptr address);

}  // namespace gpudoctor::recorder
