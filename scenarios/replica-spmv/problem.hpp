#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/replica_spmv.hpp"

namespace gpudoctor::replica_spmv {

struct Nonzero {
  int row = 0;
  int column = 0;
  double value = 0;
};

/// The values are small whole numbers, so every sum is exact in any order.
struct Problem {
  kernels::ReplicaShape shape;
  std::vector<Nonzero> nonzeros;  ///< column by column, as MATLAB stores them
  std::vector<double> input;

  [[nodiscard]] std::size_t result_size() const {
    return static_cast<std::size_t>(shape.rows) * shape.replicas;
  }
};

/// Builds the problem for an n x n image with `samples` rows per replica. May throw UsageError.
Problem make_problem(std::size_t n, std::size_t samples, std::size_t nonzeros_per_column);

struct HostCsr {
  std::vector<int> row_starts;
  std::vector<int> columns;
  std::vector<double> values;
};

HostCsr to_csr(const Problem& problem);

/// Computes one replica's result on the CPU, from all or some of the problem's nonzeros.
std::vector<double> reference(const Problem& problem, std::span<const Nonzero> nonzeros,
                              int replica);

}  // namespace gpudoctor::replica_spmv
