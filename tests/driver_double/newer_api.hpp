#pragma once

#include <cuda.h>

// What the double offers beyond CUDA 12.0, so that it is the same driver under any headers.
// Newer headers declare these too, and the compiler holds the two to agree.

#if CUDA_VERSION < 12030
struct CUgraphEdgeData;
#endif
#if CUDA_VERSION < 12050
struct CUctxCreateParams;
#endif
#if CUDA_VERSION < 12090
enum CUlogLevel : int;
using CUlogsCallbackHandle = struct CUlogsCallbackEntry_st*;
using CUlogsCallback = void (*)(void*, CUlogLevel, char*, size_t);
#endif

extern "C" {
CUresult cuCtxCreate_v4(CUcontext*, CUctxCreateParams*, unsigned, CUdevice);
CUresult cuCtxGetDevice_v2(CUdevice*, CUcontext);
CUresult cuCtxSynchronize_v2(CUcontext);
CUresult cuCtxWaitEvent(CUcontext, CUevent);
CUresult cuEventElapsedTime_v2(float*, CUevent, CUevent);
CUresult cuFuncGetName(const char**, CUfunction);
CUresult cuFuncGetParamInfo(CUfunction, size_t, size_t*, size_t*);
CUresult cuGraphAddDependencies_v2(CUgraph, const CUgraphNode*, const CUgraphNode*,
                                   const CUgraphEdgeData*, size_t);
CUresult cuGraphGetEdges_v2(CUgraph, CUgraphNode*, CUgraphNode*, CUgraphEdgeData*, size_t*);
CUresult cuKernelGetName(const char**, CUkernel);
CUresult cuKernelGetParamInfo(CUkernel, size_t, size_t*, size_t*);
CUresult cuLaunchHostFunc_v2(CUstream, CUhostFn, void*, unsigned);
CUresult cuLogsRegisterCallback(CUlogsCallback, void*, CUlogsCallbackHandle*);
}
