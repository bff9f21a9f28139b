#pragma once

#include <string>

#include "replica-spmv/device_problem.hpp"

namespace gpudoctor::bench {

struct Fastest {
  std::string method;
  double ms = 0;
};

// Computes the replica product with cuSPARSE. Each function tries its formats, layouts and methods.
// Descriptors, work space, preprocessing and changes of layout are outside the timed part. The
// fastest method's result is left in `vectors.result`, laid out as our kernels do it.

Fastest fastest_spmm(const replica_spmv::Problem& problem, replica_spmv::DeviceVectors& vectors);
Fastest fastest_spmv(const replica_spmv::Problem& problem, replica_spmv::DeviceVectors& vectors);

}  // namespace gpudoctor::bench
