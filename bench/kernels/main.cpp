// Compares the fixed kernels with the device's peak, the broken kernel and cuSPARSE. Every result
// is checked against the CPU. Exits with 1 when a result is wrong or a target is missed.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "cusparse_product.hpp"
#include "harness/comparer.hpp"
#include "harness/slow_kernel.hpp"
#include "kernels/copy.hpp"

using namespace gpudoctor;
using namespace gpudoctor::harness;
using namespace gpudoctor::replica_spmv;

namespace {

constexpr std::size_t runs = 21;

int attribute(cudaDeviceAttr name) {
  int value = 0;
  CHECK(cudaDeviceGetAttribute(&value, name, 0));
  return value;
}

double peak_gb_per_s() {
  const double transfers_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate);  // kHz, DDR
  return transfers_per_second * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8 / 1e9;
}

void require_exact(std::string_view what, const Comparison& comparison) {
  if (comparison.mismatches == 0) return;
  fail(what, fmt::format("{} of {} values are wrong", comparison.mismatches, comparison.elements));
}

bool meets(std::string_view what, double ratio, double target) {
  fmt::print("  {}: {:.2f} (target {}){}\n", what, ratio, target, ratio >= target ? "" : " MISSED");
  return ratio >= target;
}

bool bench_copy() {
  constexpr std::size_t elements = std::size_t{10'000} * 10'000;
  DeviceArray<double> input("input", elements);
  DeviceArray<double> output("output", elements);
  ALLOCATE(input);
  ALLOCATE(output);
  input.generate([](std::size_t i) { return static_cast<double>(i); });
  output.fill_bytes(poison_byte);
  const double ms = median_ms(
      [&] { CHECK(kernels::launch_copy_parallel(input.data(), output.data(), elements)); }, runs);

  Comparer<double> comparer(output.name());
  output.read(0, elements, [&](std::size_t i, double actual) {
    comparer.add(actual, static_cast<double>(i), poison<double>());
  });
  require_exact("the copy", comparer.comparison());

  const double gb_per_s = giga_per_second(2.0 * static_cast<double>(input.bytes()), ms);
  fmt::print("copy of 10000 x 10000 doubles: {:.3f} ms, {:.0f} of {:.0f} GB/s\n", ms, gb_per_s,
             peak_gb_per_s());
  return meets("share of the peak", gb_per_s / peak_gb_per_s(), 0.8);
}

double time_fixed(const Problem& problem, DeviceVectors& vectors) {
  const DeviceCsr matrix(to_csr(problem));
  DeviceArray<double> scratch("scratch", problem.input.size());
  ALLOCATE(scratch);
  vectors.result.fill_bytes(poison_byte);
  return median_ms(
      [&] {
        CHECK(kernels::launch_spmv_tiled(problem.shape, matrix.view(), vectors.input.data(),
                                         scratch.data(), vectors.result.data()));
      },
      runs);
}

Timing time_reported(const Problem& problem, DeviceVectors& vectors) {
  const DeviceTriplets matrix(problem.nonzeros);
  return time_slow_kernel("", problem.nonzeros.size(), "nonzeros", [&](std::size_t count) {
    vectors.result.fill_bytes(0);
    return time_ms([&] {
      CHECK(kernels::launch_spmv_one_block(problem.shape, matrix.view(), 0, static_cast<int>(count),
                                           vectors.input.data(), vectors.result.data()));
    });
  });
}

bool bench_spmv(std::size_t n) {
  const Problem problem = make_problem(n, 512, 2 * (4 * n + 1));
  DeviceVectors vectors(problem, problem.input.size());
  const auto report = [&](std::string_view what, double ms, std::span<const Nonzero> nonzeros,
                          std::string_view note) {
    require_exact(what, compare(problem, nonzeros, vectors.result, poison<double>()));
    fmt::print("  {:<13}{:9.3f} ms  {}\n", what, ms, note);
  };
  fmt::print("sparse product at n = {}, {} nonzeros\n", n, problem.nonzeros.size());

  const double fixed_ms = time_fixed(problem, vectors);
  report("fixed", fixed_ms, problem.nonzeros, "");
  const Timing timed = time_reported(problem, vectors);
  const double reported_ms = timed.ms * timed.full_work.value_or(timed.work) / timed.work;
  report("as reported", reported_ms,
         std::span(problem.nonzeros).first(static_cast<std::size_t>(timed.work)),
         timed.full_work ? "projected" : "");
  const bench::Fastest spmm = bench::fastest_spmm(problem, vectors);
  report("cusparseSpMM", spmm.ms, problem.nonzeros, spmm.method);
  const bench::Fastest spmv = bench::fastest_spmv(problem, vectors);
  report("cusparseSpMV", spmv.ms, problem.nonzeros, spmv.method);

  const bool beats_reported = meets("speed-up over the report", reported_ms / fixed_ms, 100);
  return meets("speed-up over cuSPARSE", std::min(spmm.ms, spmv.ms) / fixed_ms, 1) &&
         beats_reported;
}

}  // namespace

int main() try {
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0));
  fmt::print("{}\n", device.name);
  if (attribute(cudaDevAttrKernelExecTimeout) != 0) setenv("GPUDOCTOR_KERNEL_LIMIT_MS", "500", 0);

  bool met = bench_copy();
  for (const std::size_t n : {41, 55, 61, 71}) met = bench_spmv(n) && met;
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
