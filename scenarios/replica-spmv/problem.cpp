#include "replica-spmv/problem.hpp"

#include <numeric>
#include <random>
#include <string>

#include "harness/program.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::replica_spmv {
namespace {

// These keep indices within an int, and the host's memory and time within reason.
constexpr std::size_t max_rows = 1 << 24;
constexpr std::size_t max_nonzeros = 1 << 26;
constexpr std::size_t max_multiply_adds = std::size_t{1} << 35;

}  // namespace

Problem make_problem(std::size_t n, std::size_t samples, std::size_t nonzeros_per_column) {
  using harness::checked_product;
  const std::size_t replicas = 4 * n + 1;
  const std::size_t rows = checked_product("rows", {replicas, samples}, max_rows);
  const std::size_t count = checked_product("nonzeros", {n, n, nonzeros_per_column}, max_nonzeros);
  checked_product("multiply-adds", {count, replicas}, max_multiply_adds);
  if (nonzeros_per_column > rows) {
    throw UsageError("a column of " + std::to_string(rows) + " rows cannot hold " +
                     std::to_string(nonzeros_per_column) + " nonzeros");
  }

  Problem problem{.shape = {.rows = static_cast<int>(rows),
                            .columns = static_cast<int>(n * n),
                            .replicas = static_cast<int>(replicas),
                            .shift = static_cast<int>(n)}};
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): runs must be repeatable
  problem.input.resize(problem.shape.input_size());
  for (double& value : problem.input) value = static_cast<double>(1 + random() % 1000);

  // A column has one nonzero in each band of rows, so no two fall on the same place.
  problem.nonzeros.reserve(count);
  for (int column = 0; column < problem.shape.columns; ++column) {
    for (std::size_t band = 0; band < nonzeros_per_column; ++band) {
      const std::size_t begin = band * rows / nonzeros_per_column;
      const std::size_t end = (band + 1) * rows / nonzeros_per_column;
      problem.nonzeros.push_back({.row = static_cast<int>(begin + random() % (end - begin)),
                                  .column = column,
                                  .value = static_cast<double>(1 + random() % 100)});
    }
  }
  return problem;
}

HostCsr to_csr(const Problem& problem) {
  HostCsr csr{.row_starts = std::vector<int>(problem.shape.rows + 1),
              .columns = std::vector<int>(problem.nonzeros.size()),
              .values = std::vector<double>(problem.nonzeros.size())};
  for (const Nonzero& nonzero : problem.nonzeros) ++csr.row_starts[nonzero.row + 1];
  std::partial_sum(csr.row_starts.begin(), csr.row_starts.end(), csr.row_starts.begin());
  std::vector<int> next = csr.row_starts;
  for (const Nonzero& nonzero : problem.nonzeros) {
    const int place = next[nonzero.row]++;
    csr.columns[place] = nonzero.column;
    csr.values[place] = nonzero.value;
  }
  return csr;
}

std::vector<double> reference(const Problem& problem, std::span<const Nonzero> nonzeros,
                              int replica) {
  const auto window =
      std::span(problem.input).subspan(static_cast<std::size_t>(replica) * problem.shape.shift);
  std::vector<double> result(problem.shape.rows);
  for (const auto& [row, column, value] : nonzeros) result[row] += value * window[column];
  return result;
}

}  // namespace gpudoctor::replica_spmv
