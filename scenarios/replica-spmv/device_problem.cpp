#include "replica-spmv/device_problem.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "harness/comparer.hpp"

namespace gpudoctor::replica_spmv {

DeviceVectors::DeviceVectors(const Problem& problem, std::size_t input_size)
    : input("input", input_size), result("result", problem.result_size()) {
  ALLOCATE(input);
  ALLOCATE(result);
  input.upload(problem.input.data());
}

DeviceTriplets::DeviceTriplets(std::span<const Nonzero> nonzeros)
    : rows("rows", nonzeros.size()),
      columns("columns", nonzeros.size()),
      values("values", nonzeros.size()) {
  ALLOCATE(rows);
  ALLOCATE(columns);
  ALLOCATE(values);
  rows.generate([&](std::size_t k) { return nonzeros[k].row + 1; });
  columns.generate([&](std::size_t k) { return nonzeros[k].column + 1; });
  values.generate([&](std::size_t k) { return nonzeros[k].value; });
}

DeviceCsr::DeviceCsr(const HostCsr& csr)
    : row_starts("row_starts", csr.row_starts.size()),
      columns("columns", csr.columns.size()),
      values("values", csr.values.size()) {
  ALLOCATE(row_starts);
  ALLOCATE(columns);
  ALLOCATE(values);
  row_starts.upload(csr.row_starts.data());
  columns.upload(csr.columns.data());
  values.upload(csr.values.data());
}

Comparison compare(const Problem& problem, std::span<const Nonzero> nonzeros,
                   const harness::DeviceArray<double>& result, double initial) {
  // Other threads compute the next replicas while this thread compares.
  const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  std::deque<std::future<std::vector<double>>> ahead;
  int started = 0;

  harness::Comparer<double> comparer(result.name());
  for (std::size_t first = 0; first < result.size(); first += problem.shape.rows) {
    while (ahead.size() < threads && started < problem.shape.replicas) {
      ahead.push_back(
          std::async(std::launch::async, reference, std::cref(problem), nonzeros, started++));
    }
    const std::vector<double> expected = ahead.front().get();
    ahead.pop_front();
    result.read(first, first + expected.size(), [&](std::size_t i, double actual) {
      comparer.add(actual, expected[i - first], initial);
    });
  }
  return comparer.comparison();
}

}  // namespace gpudoctor::replica_spmv
