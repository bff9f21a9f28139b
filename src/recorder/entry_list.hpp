#pragma once

// Every wrapped function: its exported symbol, the name and version that cuGetProcAddress knows it
// by (which give its signature in cudaTypedefs.h), and its hook. A TWIN also exists for the
// per-thread default stream, under the suffix given.
#define GPUDOCTOR_ENTRIES(ONE, TWIN)                                                               \
  ONE(cuInit, cuInit, 2000, initialise)                                                            \
  ONE(cuGetProcAddress, cuGetProcAddress, 11030, looks_up)                                         \
  ONE(cuGetProcAddress_v2, cuGetProcAddress, 12000, looks_up)                                      \
  /* Contexts */                                                                                   \
  ONE(cuCtxCreate_v2, cuCtxCreate, 3020, creates_context)                                          \
  ONE(cuCtxCreate_v3, cuCtxCreate, 11040, creates_context)                                         \
  ONE(cuCtxCreate_v4, cuCtxCreate, 12050, creates_context)                                         \
  ONE(cuCtxDestroy, cuCtxDestroy, 2000, destroy_context)                                           \
  ONE(cuCtxDestroy_v2, cuCtxDestroy, 4000, destroy_context)                                        \
  ONE(cuCtxEnablePeerAccess, cuCtxEnablePeerAccess, 4000, enable_peer_access)                      \
  ONE(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, retain_primary_context)            \
  ONE(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease, 7000, release_primary_context)         \
  ONE(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease, 11000, release_primary_context)     \
  ONE(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset, 7000, reset_primary_context)               \
  ONE(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset, 11000, reset_primary_context)           \
  /* The first calls to fail in a forked child, where the driver's log is silent */                \
  ONE(cuCtxGetCurrent, cuCtxGetCurrent, 4000, may_fail)                                            \
  ONE(cuCtxSetCurrent, cuCtxSetCurrent, 4000, makes_current)                                       \
  ONE(cuCtxPushCurrent_v2, cuCtxPushCurrent, 4000, may_fail)                                       \
  ONE(cuDeviceGet, cuDeviceGet, 2000, may_fail)                                                    \
  ONE(cuDeviceGetCount, cuDeviceGetCount, 2000, may_fail)                                          \
  ONE(cuStreamCreate, cuStreamCreate, 2000, may_fail)                                              \
  /* Code */                                                                                       \
  ONE(cuModuleLoad, cuModuleLoad, 2000, loads_code)                                                \
  ONE(cuModuleLoadData, cuModuleLoadData, 2000, loads_code)                                        \
  ONE(cuModuleLoadDataEx, cuModuleLoadDataEx, 2010, loads_code)                                    \
  ONE(cuModuleLoadFatBinary, cuModuleLoadFatBinary, 2000, loads_code)                              \
  ONE(cuModuleGetFunction, cuModuleGetFunction, 2000, get_module_function)                         \
  ONE(cuModuleUnload, cuModuleUnload, 2000, unloads_code)                                          \
  ONE(cuLibraryLoadData, cuLibraryLoadData, 12000, loads_code)                                     \
  ONE(cuLibraryLoadFromFile, cuLibraryLoadFromFile, 12000, loads_code)                             \
  ONE(cuLibraryGetModule, cuLibraryGetModule, 12000, loads_code)                                   \
  ONE(cuLibraryGetKernel, cuLibraryGetKernel, 12000, get_library_kernel)                           \
  ONE(cuLibraryUnload, cuLibraryUnload, 12000, unloads_code)                                       \
  ONE(cuKernelGetFunction, cuKernelGetFunction, 12000, get_kernel_function)                        \
  ONE(cuModuleGetGlobal_v2, cuModuleGetGlobal, 3020, finds_in_module)                              \
  ONE(cuLibraryGetGlobal, cuLibraryGetGlobal, 12000, finds_in_library)                             \
  /* Memory */                                                                                     \
  ONE(cuMemGetInfo_v2, cuMemGetInfo, 3020, get_memory_info)                                        \
  ONE(cuMemAlloc_v2, cuMemAlloc, 3020, allocating<allocate>)                                       \
  ONE(cuMemAllocPitch_v2, cuMemAllocPitch, 3020, allocating<allocate_pitched>)                     \
  ONE(cuMemAllocManaged, cuMemAllocManaged, 6000, allocating<allocate_managed>)                    \
  ONE(cuMemFree_v2, cuMemFree, 3020, allocating<free_buffer>)                                      \
  TWIN(cuMemAllocAsync, cuMemAllocAsync, 11020, _ptsz, allocating<allocate_in_stream>)             \
  TWIN(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020, _ptsz,                             \
       allocating<allocate_from_pool>)                                                             \
  TWIN(cuMemFreeAsync, cuMemFreeAsync, 11020, _ptsz, allocating<free_in_stream>)                   \
  ONE(cuArrayCreate_v2, cuArrayCreate, 3020, create_flat_array)                                    \
  ONE(cuArray3DCreate_v2, cuArray3DCreate, 3020, create_array)                                     \
  ONE(cuArrayDestroy, cuArrayDestroy, 2000, destroy_array)                                         \
  ONE(cuMipmappedArrayCreate, cuMipmappedArrayCreate, 5000, create_mipmap)                         \
  ONE(cuMipmappedArrayDestroy, cuMipmappedArrayDestroy, 5000, destroy_array)                       \
  ONE(cuMemCreate, cuMemCreate, 10020, allocating<create_physical>)                                \
  ONE(cuMemRelease, cuMemRelease, 10020, allocating<release_physical>)                             \
  ONE(cuMemMap, cuMemMap, 10020, allocating<map_physical>)                                         \
  ONE(cuMemUnmap, cuMemUnmap, 10020, allocating<unmap_physical>)                                   \
  ONE(cuMemGetAddressRange_v2, cuMemGetAddressRange, 3020, get_address_range)                      \
  ONE(cuIpcGetMemHandle, cuIpcGetMemHandle, 4010, get_ipc_handle)                                  \
  ONE(cuMemAllocHost_v2, cuMemAllocHost, 3020, allocating<allocates_pinned>)                       \
  ONE(cuMemHostAlloc, cuMemHostAlloc, 2020, allocating<allocates_pinned>)                          \
  ONE(cuMemHostRegister_v2, cuMemHostRegister, 6050, allocating<register_pinned>)                  \
  ONE(cuMemFreeHost, cuMemFreeHost, 2000, allocating<release_pinned>)                              \
  ONE(cuMemHostUnregister, cuMemHostUnregister, 4000, allocating<release_pinned>)                  \
  /* Launches and graphs */                                                                        \
  TWIN(cuLaunchKernel, cuLaunchKernel, 4000, _ptsz, launch_kernel)                                 \
  TWIN(cuLaunchKernelEx, cuLaunchKernelEx, 11060, _ptsz, launch_configured)                        \
  TWIN(cuLaunchCooperativeKernel, cuLaunchCooperativeKernel, 9000, _ptsz, launches_together)       \
  ONE(cuLaunch, cuLaunch, 2000, launches_unseen)                                                   \
  ONE(cuLaunchGrid, cuLaunchGrid, 2000, launches_unseen)                                           \
  ONE(cuLaunchGridAsync, cuLaunchGridAsync, 2000, launches_unseen)                                 \
  ONE(cuLaunchCooperativeKernelMultiDevice, cuLaunchCooperativeKernelMultiDevice, 9000,            \
      launches_unseen)                                                                             \
  TWIN(cuGraphLaunch, cuGraphLaunch, 10000, _ptsz, launch_graph)                                   \
  ONE(cuGraphInstantiate, cuGraphInstantiate, 10000, instantiates)                                 \
  ONE(cuGraphInstantiate_v2, cuGraphInstantiate, 11000, instantiates)                              \
  ONE(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, instantiate_graph)          \
  TWIN(cuGraphInstantiateWithParams, cuGraphInstantiateWithParams, 12000, _ptsz,                   \
       instantiate_with_parameters)                                                                \
  ONE(cuGraphExecUpdate, cuGraphExecUpdate, 10020, updates_graph)                                  \
  ONE(cuGraphExecUpdate_v2, cuGraphExecUpdate, 12000, updates_graph)                               \
  ONE(cuGraphExecKernelNodeSetParams, cuGraphExecKernelNodeSetParams, 10010, set_old_kernel_node)  \
  ONE(cuGraphExecKernelNodeSetParams_v2, cuGraphExecKernelNodeSetParams, 12000, set_kernel_node)   \
  ONE(cuGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams, 11010,               \
      set_child_graph)                                                                             \
  ONE(cuGraphExecNodeSetParams, cuGraphExecNodeSetParams, 12020, set_any_node)                     \
  ONE(cuGraphNodeSetEnabled, cuGraphNodeSetEnabled, 11060, set_node_enabled)                       \
  ONE(cuGraphExecDestroy, cuGraphExecDestroy, 10000, destroy_executable)                           \
  ONE(cuGraphAddNode, cuGraphAddNode, 12020, adds_node)                                            \
  ONE(cuGraphAddNode_v2, cuGraphAddNode, 12030, adds_node)                                         \
  ONE(cuGraphAddNode_v3, cuGraphAddNode, 13040, adds_node)                                         \
  /* Captures */                                                                                   \
  TWIN(cuStreamBeginCapture, cuStreamBeginCapture, 10000, _ptsz, begins_capture)                   \
  TWIN(cuStreamBeginCapture_v2, cuStreamBeginCapture, 10010, _ptsz, begins_capture)                \
  TWIN(cuStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, 12030, _ptsz, begins_capture)     \
  TWIN(cuStreamBeginRecaptureToGraph, cuStreamBeginRecaptureToGraph, 13030, _ptsz, begins_capture) \
  TWIN(cuStreamBeginCaptureToCig, cuStreamBeginCaptureToCig, 13010, _ptsz, begin_graphics_capture) \
  TWIN(cuStreamEndCaptureToCig, cuStreamEndCaptureToCig, 13010, _ptsz, end_graphics_capture)       \
  TWIN(cuStreamEndCapture, cuStreamEndCapture, 10000, _ptsz, end_capture)                          \
  /* Other work on a stream */                                                                     \
  ONE(cuStreamDestroy, cuStreamDestroy, 2000, destroy_stream)                                      \
  ONE(cuStreamDestroy_v2, cuStreamDestroy, 4000, destroy_stream)                                   \
  TWIN(cuEventRecord, cuEventRecord, 2000, _ptsz, records_event)                                   \
  TWIN(cuEventRecordWithFlags, cuEventRecordWithFlags, 11010, _ptsz, records_event)                \
  TWIN(cuMemsetD8Async, cuMemsetD8Async, 3020, _ptsz, fills)                                       \
  TWIN(cuMemsetD2D8Async, cuMemsetD2D8Async, 3020, _ptsz, fills_rows)                              \
  TWIN(cuMemsetD32Async, cuMemsetD32Async, 3020, _ptsz, fills)                                     \
  TWIN(cuMemsetD16Async, cuMemsetD16Async, 3020, _ptsz, fills)                                     \
  TWIN(cuMemsetD2D16Async, cuMemsetD2D16Async, 3020, _ptsz, fills_rows)                            \
  TWIN(cuMemsetD2D32Async, cuMemsetD2D32Async, 3020, _ptsz, fills_rows)                            \
  TWIN(cuStreamWriteValue32, cuStreamWriteValue32, 8000, _ptsz, queues_briefly)                    \
  TWIN(cuStreamWriteValue32_v2, cuStreamWriteValue32, 11070, _ptsz, queues_briefly)                \
  TWIN(cuStreamWriteValue64, cuStreamWriteValue64, 9000, _ptsz, queues_briefly)                    \
  TWIN(cuStreamWriteValue64_v2, cuStreamWriteValue64, 11070, _ptsz, queues_briefly)                \
  TWIN(cuSignalExternalSemaphoresAsync, cuSignalExternalSemaphoresAsync, 10000, _ptsz,             \
       queues_briefly)                                                                             \
  TWIN(cuStreamAttachMemAsync, cuStreamAttachMemAsync, 6000, _ptsz, queues_briefly)                \
  TWIN(cuGraphUpload, cuGraphUpload, 11010, _ptsz, queues_briefly)                                 \
  TWIN(cuGraphicsUnmapResources, cuGraphicsUnmapResources, 3000, _ptsz, queues_briefly)            \
  TWIN(cuStreamWaitEvent, cuStreamWaitEvent, 3020, _ptsz, awaits_event)                            \
  TWIN(cuStreamWaitValue32, cuStreamWaitValue32, 8000, _ptsz, queues_at_length)                    \
  TWIN(cuStreamWaitValue32_v2, cuStreamWaitValue32, 11070, _ptsz, queues_at_length)                \
  TWIN(cuStreamWaitValue64, cuStreamWaitValue64, 9000, _ptsz, queues_at_length)                    \
  TWIN(cuStreamWaitValue64_v2, cuStreamWaitValue64, 11070, _ptsz, queues_at_length)                \
  TWIN(cuStreamBatchMemOp, cuStreamBatchMemOp, 8000, _ptsz, queues_at_length)                      \
  TWIN(cuStreamBatchMemOp_v2, cuStreamBatchMemOp, 11070, _ptsz, queues_at_length)                  \
  TWIN(cuWaitExternalSemaphoresAsync, cuWaitExternalSemaphoresAsync, 10000, _ptsz,                 \
       queues_at_length)                                                                           \
  TWIN(cuStreamAddCallback, cuStreamAddCallback, 5000, _ptsz, calls_host)                          \
  TWIN(cuLaunchHostFunc, cuLaunchHostFunc, 10000, _ptsz, calls_host)                               \
  TWIN(cuLaunchHostFunc_v2, cuLaunchHostFunc, 13010, _ptsz, calls_host)                            \
  TWIN(cuGraphicsMapResources, cuGraphicsMapResources, 3000, _ptsz, queues_at_length)              \
  TWIN(cuMemMapArrayAsync, cuMemMapArrayAsync, 11010, _ptsz, queues_at_length)                     \
  TWIN(cuMemBatchDecompressAsync, cuMemBatchDecompressAsync, 12060, _ptsz, queues_at_length)       \
  TWIN(cuMemDiscardBatchAsync, cuMemDiscardBatchAsync, 13000, _ptsz, queues_at_length)             \
  TWIN(cuMemDiscardAndPrefetchBatchAsync, cuMemDiscardAndPrefetchBatchAsync, 13000, _ptsz,         \
       queues_at_length)                                                                           \
  TWIN(cuMemPrefetchBatchAsync, cuMemPrefetchBatchAsync, 13000, _ptsz, queues_at_length)           \
  TWIN(cuMemPrefetchAsync, cuMemPrefetchAsync, 8000, _ptsz, queues_at_length)                      \
  TWIN(cuMemPrefetchAsync_v2, cuMemPrefetchAsync, 12020, _ptsz, queues_at_length)                  \
  TWIN(cuMemcpyAsync, cuMemcpyAsync, 4000, _ptsz, copies)                                          \
  TWIN(cuMemcpyHtoDAsync_v2, cuMemcpyHtoDAsync, 3020, _ptsz, copies_to_device)                     \
  TWIN(cuMemcpyDtoHAsync_v2, cuMemcpyDtoHAsync, 3020, _ptsz, copies_to_host)                       \
  TWIN(cuMemcpyDtoDAsync_v2, cuMemcpyDtoDAsync, 3020, _ptsz, copies_on_device)                     \
  TWIN(cuMemcpyPeerAsync, cuMemcpyPeerAsync, 4000, _ptsz, copies_to_peer)                          \
  TWIN(cuMemcpy2DAsync_v2, cuMemcpy2DAsync, 3020, _ptsz, copies_rows)                              \
  TWIN(cuMemcpy3DAsync_v2, cuMemcpy3DAsync, 3020, _ptsz, copies_volume)                            \
  TWIN(cuMemcpy3DPeerAsync, cuMemcpy3DPeerAsync, 4000, _ptsz, queues_at_length)                    \
  TWIN(cuMemcpyBatchAsync, cuMemcpyBatchAsync, 12080, _ptsz, queues_at_length)                     \
  TWIN(cuMemcpyBatchAsync_v2, cuMemcpyBatchAsync, 13000, _ptsz, queues_at_length)                  \
  TWIN(cuMemcpy3DBatchAsync, cuMemcpy3DBatchAsync, 12080, _ptsz, queues_at_length)                 \
  TWIN(cuMemcpy3DBatchAsync_v2, cuMemcpy3DBatchAsync, 13000, _ptsz, queues_at_length)              \
  TWIN(cuMemcpyWithAttributesAsync, cuMemcpyWithAttributesAsync, 13020, _ptsz, queues_at_length)   \
  TWIN(cuMemcpy3DWithAttributesAsync, cuMemcpy3DWithAttributesAsync, 13020, _ptsz,                 \
       queues_at_length)                                                                           \
  TWIN(cuMemcpyHtoAAsync_v2, cuMemcpyHtoAAsync, 3020, _ptsz, queues_at_length)                     \
  TWIN(cuMemcpyAtoHAsync_v2, cuMemcpyAtoHAsync, 3020, _ptsz, queues_at_length)                     \
  TWIN(cuFabricCpyBatchAsync, cuFabricCpyBatchAsync, 13050, _ptsz, queues_at_length)               \
  /* Work on all streams of a context */                                                           \
  ONE(cuCtxWaitEvent, cuCtxWaitEvent, 12050, delays_context)                                       \
  ONE(cuGreenCtxWaitEvent, cuGreenCtxWaitEvent, 12040, delays_context)                             \
  ONE(cuCtxRecordEvent, cuCtxRecordEvent, 12050, waits)                                            \
  ONE(cuGreenCtxRecordEvent, cuGreenCtxRecordEvent, 12040, waits)                                  \
  /* Waiting */                                                                                    \
  ONE(cuCtxSynchronize, cuCtxSynchronize, 2000, syncs_device)                                      \
  ONE(cuCtxSynchronize_v2, cuCtxSynchronize, 13000, syncs_device)                                  \
  ONE(cuEventSynchronize, cuEventSynchronize, 2000, syncs_event)                                   \
  ONE(cuEventQuery, cuEventQuery, 2000, may_fail)                                                  \
  TWIN(cuStreamSynchronize, cuStreamSynchronize, 2000, _ptsz, syncs_stream)                        \
  TWIN(cuStreamQuery, cuStreamQuery, 2000, _ptsz, queues_briefly)                                  \
  TWIN(cuMemcpy, cuMemcpy, 4000, _ptds, copies)                                                    \
  TWIN(cuMemcpyHtoD_v2, cuMemcpyHtoD, 3020, _ptds, copies_to_device)                               \
  TWIN(cuMemcpyDtoH_v2, cuMemcpyDtoH, 3020, _ptds, copies_to_host)                                 \
  TWIN(cuMemcpyDtoD_v2, cuMemcpyDtoD, 3020, _ptds, copies_on_device)                               \
  TWIN(cuMemcpyPeer, cuMemcpyPeer, 4000, _ptds, copies_to_peer)                                    \
  TWIN(cuMemcpy2D_v2, cuMemcpy2D, 3020, _ptds, copies_rows)                                        \
  TWIN(cuMemcpy2DUnaligned_v2, cuMemcpy2DUnaligned, 3020, _ptds, copies_rows)                      \
  TWIN(cuMemcpy3D_v2, cuMemcpy3D, 3020, _ptds, copies_volume)                                      \
  TWIN(cuMemcpy3DPeer, cuMemcpy3DPeer, 4000, _ptds, waits)                                         \
  TWIN(cuMemcpyDtoA_v2, cuMemcpyDtoA, 3020, _ptds, waits)                                          \
  TWIN(cuMemcpyAtoD_v2, cuMemcpyAtoD, 3020, _ptds, waits)                                          \
  TWIN(cuMemcpyHtoA_v2, cuMemcpyHtoA, 3020, _ptds, waits)                                          \
  TWIN(cuMemcpyAtoH_v2, cuMemcpyAtoH, 3020, _ptds, waits)                                          \
  TWIN(cuMemcpyAtoA_v2, cuMemcpyAtoA, 3020, _ptds, waits)                                          \
  TWIN(cuMemsetD2D8_v2, cuMemsetD2D8, 3020, _ptds, fills_rows)                                     \
  TWIN(cuMemsetD2D16_v2, cuMemsetD2D16, 3020, _ptds, fills_rows)                                   \
  TWIN(cuMemsetD2D32_v2, cuMemsetD2D32, 3020, _ptds, fills_rows)                                   \
  TWIN(cuMemsetD16_v2, cuMemsetD16, 3020, _ptds, fills)                                            \
  TWIN(cuMemsetD8_v2, cuMemsetD8, 3020, _ptds, fills)                                              \
  TWIN(cuMemsetD32_v2, cuMemsetD32, 3020, _ptds, fills)
