#pragma once

#include <span>

#include "harness/runtime.hpp"
#include "replica-spmv/problem.hpp"

namespace gpudoctor::replica_spmv {

struct DeviceVectors {
  harness::DeviceArray<double> input;
  harness::DeviceArray<double> result;

  /// `input_size` is at most the problem's.
  DeviceVectors(const Problem& problem, std::size_t input_size);
};

struct DeviceTriplets {
  harness::DeviceArray<double> rows;
  harness::DeviceArray<double> columns;
  harness::DeviceArray<double> values;

  explicit DeviceTriplets(std::span<const Nonzero> nonzeros);
  [[nodiscard]] kernels::Triplets view() const {
    return {rows.data(), columns.data(), values.data()};
  }
};

struct DeviceCsr {
  harness::DeviceArray<int> row_starts;
  harness::DeviceArray<int> columns;
  harness::DeviceArray<double> values;

  explicit DeviceCsr(const HostCsr& csr);
  [[nodiscard]] kernels::Csr view() const {
    return {row_starts.data(), columns.data(), values.data()};
  }
};

/// Compares each element with the CPU's product of `nonzeros`. The result started as `initial`.
Comparison compare(const Problem& problem, std::span<const Nonzero> nonzeros,
                   const harness::DeviceArray<double>& result, double initial);

}  // namespace gpudoctor::replica_spmv
