#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

#include "driver/library.hpp"

namespace gpudoctor::driver {

/// The CUDA driver API. Symbols are named with their versions: cuda.h maps the plain names to the
/// newest ones, which an older driver lacks.
struct Cuda {
  template <typename Pointer>
  using Entry = Function<Pointer, CUDA_ERROR_NOT_FOUND>;

  Library library{"libcuda.so.1"};

  Entry<PFN_cuInit_v2000> init{library, {"cuInit"}};
  Entry<PFN_cuDriverGetVersion_v2020> version{library, {"cuDriverGetVersion"}};
  Entry<PFN_cuGetErrorName_v6000> get_error_name{library, {"cuGetErrorName"}};

  Entry<PFN_cuDeviceGetCount_v2000> device_count{library, {"cuDeviceGetCount"}};
  Entry<PFN_cuDeviceGet_v2000> device{library, {"cuDeviceGet"}};
  Entry<PFN_cuDeviceGetName_v2000> device_name{library, {"cuDeviceGetName"}};
  // Under MIG, version 1 returns the UUID of the whole GPU, as NVML does. Version 2 returns that of
  // the instance.
  Entry<PFN_cuDeviceGetUuid_v11040> device_uuid{library, {"cuDeviceGetUuid", "cuDeviceGetUuid_v2"}};
  Entry<PFN_cuDeviceTotalMem_v3020> device_memory{library, {"cuDeviceTotalMem_v2"}};
  Entry<PFN_cuDeviceGetAttribute_v2000> device_attribute{library, {"cuDeviceGetAttribute"}};

  Entry<PFN_cuCtxCreate_v3020> create_context{library, {"cuCtxCreate_v2"}};
  Entry<PFN_cuCtxDestroy_v4000> destroy_context{library, {"cuCtxDestroy_v2"}};
  Entry<PFN_cuCtxSynchronize_v2000> synchronize{library, {"cuCtxSynchronize"}};

  Entry<PFN_cuMemGetInfo_v3020> memory_info{library, {"cuMemGetInfo_v2"}};
  Entry<PFN_cuMemAlloc_v3020> allocate{library, {"cuMemAlloc_v2"}};
  Entry<PFN_cuMemFree_v3020> free{library, {"cuMemFree_v2"}};
  Entry<PFN_cuMemHostAlloc_v2020> allocate_pinned{library, {"cuMemHostAlloc"}};
  Entry<PFN_cuMemsetD8_v3020> set_bytes{library, {"cuMemsetD8_v2"}};
  Entry<PFN_cuMemcpyHtoD_v3020> copy_to_device{library, {"cuMemcpyHtoD_v2"}};
  Entry<PFN_cuMemcpyDtoH_v3020> copy_to_host{library, {"cuMemcpyDtoH_v2"}};
  Entry<PFN_cuMemcpyHtoDAsync_v3020> queue_upload{library, {"cuMemcpyHtoDAsync_v2"}};
  Entry<PFN_cuMemcpyDtoDAsync_v3020> queue_copy{library, {"cuMemcpyDtoDAsync_v2"}};

  Entry<PFN_cuModuleLoadData_v2000> load_module{library, {"cuModuleLoadData"}};
  Entry<PFN_cuModuleUnload_v2000> unload_module{library, {"cuModuleUnload"}};
  Entry<PFN_cuModuleGetFunction_v2000> find_kernel{library, {"cuModuleGetFunction"}};
  Entry<PFN_cuLaunchKernel_v4000> launch{library, {"cuLaunchKernel"}};
  Entry<PFN_cuFuncGetAttribute_v2020> kernel_attribute{library, {"cuFuncGetAttribute"}};
  Entry<PFN_cuFuncSetAttribute_v9000> set_kernel_attribute{library, {"cuFuncSetAttribute"}};
  // Headers before CUDA 12.4 lack its type.
  Entry<CUresult (*)(CUfunction, size_t, size_t*, size_t*)> kernel_parameter{
      library, {"cuFuncGetParamInfo"}};

  Entry<PFN_cuEventCreate_v2000> create_event{library, {"cuEventCreate"}};
  Entry<PFN_cuEventRecord_v2000> record_event{library, {"cuEventRecord"}};
  Entry<PFN_cuEventQuery_v2000> query_event{library, {"cuEventQuery"}};
  Entry<CUresult (*)(float*, CUevent, CUevent)> elapsed_ms{library, {"cuEventElapsedTime"}};

  [[nodiscard]] std::string error_name(CUresult code) const {
    // The stub answers every call with this code, cuGetErrorName included.
    if (code == CUDA_ERROR_STUB_LIBRARY) return "CUDA_ERROR_STUB_LIBRARY";
    const char* name = nullptr;
    if (get_error_name(code, &name) == CUDA_SUCCESS && name != nullptr) return name;
    return "CUDA error " + std::to_string(code);
  }
};

}  // namespace gpudoctor::driver
