#include "cusparse_product.hpp"

#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "harness/comparer.hpp"

namespace gpudoctor::harness {
static void check(cusparseStatus_t status, std::string_view call) {
  if (status != CUSPARSE_STATUS_SUCCESS) fail(call, cusparseGetErrorName(status));
}
}  // namespace gpudoctor::harness

namespace gpudoctor::bench {
namespace {

using harness::DeviceArray;
using replica_spmv::DeviceVectors;
using replica_spmv::Problem;

constexpr double one = 1;
constexpr double zero = 0;
constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr auto index_type = CUSPARSE_INDEX_32I;
constexpr auto index_base = CUSPARSE_INDEX_BASE_ZERO;
constexpr auto real = CUDA_R_64F;

/// Owns a cuSPARSE handle or descriptor, and frees it with `Destroy`.
template <typename Handle, auto Destroy>
struct Owned {
  Handle value = nullptr;

  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (value != nullptr) Destroy(value);
  }
};

using Handle = Owned<cusparseHandle_t, cusparseDestroy>;
using SparseMatrix = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;
using DenseMatrix = Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;
using DenseVector = Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;

template <typename Algorithm>
struct Method {
  const char* name;
  Algorithm algorithm;
  bool coordinates;  ///< COO, not CSR
};

constexpr std::array<Method<cusparseSpMMAlg_t>, 7> spmm_methods{{
    {"CSR_ALG1", CUSPARSE_SPMM_CSR_ALG1, false},
    {"CSR_ALG2", CUSPARSE_SPMM_CSR_ALG2, false},
    {"CSR_ALG3", CUSPARSE_SPMM_CSR_ALG3, false},
    {"COO_ALG1", CUSPARSE_SPMM_COO_ALG1, true},
    {"COO_ALG2", CUSPARSE_SPMM_COO_ALG2, true},
    {"COO_ALG3", CUSPARSE_SPMM_COO_ALG3, true},
    {"COO_ALG4", CUSPARSE_SPMM_COO_ALG4, true},
}};

constexpr std::array<Method<cusparseSpMVAlg_t>, 4> spmv_methods{{
    {"CSR_ALG1", CUSPARSE_SPMV_CSR_ALG1, false},
    {"CSR_ALG2", CUSPARSE_SPMV_CSR_ALG2, false},
    {"COO_ALG1", CUSPARSE_SPMV_COO_ALG1, true},
    {"COO_ALG2", CUSPARSE_SPMV_COO_ALG2, true},
}};

/// The problem's matrix on the device, in both formats.
struct Library {
  kernels::ReplicaShape shape;
  replica_spmv::DeviceCsr csr;
  DeviceArray<int> rows;
  Handle handle;

  explicit Library(const Problem& problem)
      : shape(problem.shape), csr(to_csr(problem)), rows("rows", problem.nonzeros.size()) {
    ALLOCATE(rows);
    CHECK(cusparseCreate(&handle.value));
    CHECK(cusparseXcsr2coo(handle.value, csr.row_starts.data(), nonzeros(), shape.rows, rows.data(),
                           index_base));
  }

  [[nodiscard]] int nonzeros() const { return static_cast<int>(rows.size()); }

  void describe(SparseMatrix& matrix, bool coordinates) const {
    if (coordinates) {
      CHECK(cusparseCreateCoo(&matrix.value, shape.rows, shape.columns, nonzeros(), rows.data(),
                              csr.columns.data(), csr.values.data(), index_type, index_base, real));
    } else {
      CHECK(cusparseCreateCsr(&matrix.value, shape.rows, shape.columns, nonzeros(),
                              csr.row_starts.data(), csr.columns.data(), csr.values.data(),
                              index_type, index_type, index_base, real));
    }
  }
};

/// A dense matrix with a column for each replica.
struct Layout {
  cusparseOrder_t order;
  std::size_t rows;
  std::size_t replicas;
  std::size_t alignment;  ///< of every line, in elements

  [[nodiscard]] bool by_row() const { return order == CUSPARSE_ORDER_ROW; }
  [[nodiscard]] const char* name() const { return by_row() ? "row-major" : "column-major"; }
  [[nodiscard]] std::size_t pitch() const {
    return ((by_row() ? replicas : rows) + alignment - 1) / alignment * alignment;
  }
  [[nodiscard]] std::size_t size() const { return pitch() * (by_row() ? rows : replicas); }
  [[nodiscard]] std::size_t index(std::size_t row, std::size_t replica) const {
    return by_row() ? row * pitch() + replica : replica * pitch() + row;
  }

  void describe(DenseMatrix& matrix, double* data) const {
    CHECK(cusparseCreateDnMat(&matrix.value, std::int64_t(rows), std::int64_t(replicas),
                              std::int64_t(pitch()), data, real, order));
  }
};

/// SpMM cannot read overlapping columns, so each replica gets a copy of its window.
std::vector<double> expand_input(const Problem& problem, const Layout& layout) {
  std::vector<double> windows(layout.size());
  for (std::size_t replica = 0; replica < layout.replicas; ++replica) {
    for (std::size_t row = 0; row < layout.rows; ++row) {
      windows[layout.index(row, replica)] = problem.input[replica * problem.shape.shift + row];
    }
  }
  return windows;
}

void copy_to_result(const DeviceArray<double>& product, const Layout& layout,
                    DeviceArray<double>& result) {
  // One strided copy for each replica: `step` is the distance between its rows.
  const std::size_t step = layout.index(1, 0) * sizeof(double);
  for (std::size_t replica = 0; replica < layout.replicas; ++replica) {
    CHECK(cudaMemcpy2D(result.data() + replica * layout.rows, sizeof(double),
                       product.data() + layout.index(0, replica), step, sizeof(double), layout.rows,
                       cudaMemcpyDeviceToDevice));
  }
}

/// Returns nothing if the method does not support these layouts.
std::optional<double> time_spmm(const Library& library, const Method<cusparseSpMMAlg_t>& method,
                                const DenseMatrix& windows, const DenseMatrix& product) {
  SparseMatrix matrix;
  library.describe(matrix, method.coordinates);
  const auto call = [&](auto routine, auto last) {
    return routine(library.handle.value, as_is, as_is, &one, matrix.value, windows.value, &zero,
                   product.value, real, method.algorithm, last);
  };
  std::size_t bytes = 0;
  const cusparseStatus_t status = call(cusparseSpMM_bufferSize, &bytes);
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED) return std::nullopt;
  CHECK(status);
  DeviceArray<char> work_space("work space", bytes + 1);
  ALLOCATE(work_space);
  CHECK(call(cusparseSpMM_preprocess, work_space.data()));
  if (call(cusparseSpMM, work_space.data()) == CUSPARSE_STATUS_NOT_SUPPORTED) return std::nullopt;
  return harness::median_ms([&] { CHECK(call(cusparseSpMM, work_space.data())); });
}

void try_layouts(const Problem& problem, const Library& library, const Layout& in,
                 const Layout& out, DeviceArray<double>& result, Fastest& fastest) {
  DeviceArray<double> windows("windows", in.size());
  DeviceArray<double> product("product", out.size());
  ALLOCATE(windows);
  ALLOCATE(product);
  windows.upload(expand_input(problem, in).data());
  DenseMatrix windows_matrix;
  DenseMatrix product_matrix;
  in.describe(windows_matrix, windows.data());
  out.describe(product_matrix, product.data());

  for (const auto& method : spmm_methods) {
    product.fill_bytes(harness::poison_byte);
    const auto ms = time_spmm(library, method, windows_matrix, product_matrix);
    if (!ms || *ms >= fastest.ms) continue;
    fastest = {fmt::format("{}, {} to {}, lines aligned to {} bytes", method.name, in.name(),
                           out.name(), in.alignment * sizeof(double)),
               *ms};
    copy_to_result(product, out, result);
  }
}

double time_spmv(const Library& library, const Method<cusparseSpMVAlg_t>& method,
                 DeviceVectors& vectors) {
  const kernels::ReplicaShape& shape = library.shape;
  SparseMatrix matrix;
  library.describe(matrix, method.coordinates);
  DenseVector x;
  DenseVector y;
  CHECK(cusparseCreateDnVec(&x.value, shape.columns, vectors.input.data(), real));
  CHECK(cusparseCreateDnVec(&y.value, shape.rows, vectors.result.data(), real));
  const auto call = [&](auto routine, auto last) {
    return routine(library.handle.value, as_is, &one, matrix.value, x.value, &zero, y.value, real,
                   method.algorithm, last);
  };
  std::size_t bytes = 0;
  CHECK(call(cusparseSpMV_bufferSize, &bytes));
  DeviceArray<char> work_space("work space", bytes + 1);
  ALLOCATE(work_space);
#if CUSPARSE_VERSION >= 12300
  CHECK(call(cusparseSpMV_preprocess, work_space.data()));
#endif
  vectors.result.fill_bytes(harness::poison_byte);
  return harness::median_ms([&] {
    for (std::size_t replica = 0; replica < std::size_t(shape.replicas); ++replica) {
      CHECK(cusparseDnVecSetValues(x.value, vectors.input.data() + replica * shape.shift));
      CHECK(cusparseDnVecSetValues(y.value, vectors.result.data() + replica * shape.rows));
      CHECK(call(cusparseSpMV, work_space.data()));
    }
  });
}

}  // namespace

Fastest fastest_spmm(const Problem& problem, DeviceVectors& vectors) {
  const Library library(problem);
  const std::size_t columns = problem.shape.columns;
  const std::size_t rows = problem.shape.rows;
  const std::size_t replicas = problem.shape.replicas;
  Fastest fastest{.ms = std::numeric_limits<double>::infinity()};
  for (const std::size_t alignment : {32, 1}) {
    for (const cusparseOrder_t in : {CUSPARSE_ORDER_ROW, CUSPARSE_ORDER_COL}) {
      for (const cusparseOrder_t out : {CUSPARSE_ORDER_ROW, CUSPARSE_ORDER_COL}) {
        try_layouts(problem, library, {in, columns, replicas, alignment},
                    {out, rows, replicas, alignment}, vectors.result, fastest);
      }
    }
  }
  return fastest;
}

Fastest fastest_spmv(const Problem& problem, DeviceVectors& vectors) {
  const Library library(problem);
  const auto& best = *std::ranges::min_element(
      spmv_methods, {}, [&](const auto& method) { return time_spmv(library, method, vectors); });
  return {fmt::format("{}, a call for each replica", best.name), time_spmv(library, best, vectors)};
}

}  // namespace gpudoctor::bench
