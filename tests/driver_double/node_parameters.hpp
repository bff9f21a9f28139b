#pragma once

#include <cuda.h>

namespace gpudoctor::driver_double {

/// The start of CUgraphNodeParams, so that the double and its programs build with CUDA 12.0 too.
struct NodeParameters {
  static constexpr int conditional_type = 13;

  struct Conditional {
    cuuint64_t handle;  ///< the double runs the body with this index
    int type;
    unsigned size;
    CUgraph* bodies;
  };

  int type;
  int reserved[3];
  union {
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    CUgraph child;
    Conditional conditional;
  };
};

}  // namespace gpudoctor::driver_double
