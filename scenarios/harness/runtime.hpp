#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/observe.hpp"
#include "harness/program.hpp"

/// Gives a DeviceArray its memory. A macro keeps the call on the caller's source line.
#define ALLOCATE(array)                                    \
  do {                                                     \
    CHECK(cudaMalloc((array).address(), (array).bytes())); \
    (array).observe_name();                                \
  } while (false)

namespace gpudoctor::harness {

inline void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess) fail(call, cudaGetErrorName(status));
}

/// Owns a named buffer on the device, once ALLOCATE has been called on it.
template <typename T>
class DeviceArray {
 public:
  DeviceArray(std::string name, std::size_t size) : name_(std::move(name)), size_(size) {}
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() {
    if (data_ != nullptr) cudaFree(data_);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] T* data() const { return static_cast<T*>(data_); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }
  void** address() { return &data_; }

  void observe_name() const {
    observe(BufferName{name_, reinterpret_cast<std::uintptr_t>(data_), sizeof(T)});
  }

  void fill_bytes(unsigned char byte) { CHECK(cudaMemset(data_, byte, bytes())); }

  void upload(const T* values) {
    CHECK(cudaMemcpy(data_, values, bytes(), cudaMemcpyHostToDevice));
  }

  /// Sets element i to value_at(i).
  void generate(const auto& value_at) {
    std::vector<T> chunk(std::min(size_, chunk_size));
    for (std::size_t first = 0; first < size_; first += chunk_size) {
      const std::size_t count = std::min(chunk_size, size_ - first);
      for (std::size_t i = 0; i < count; ++i) chunk[i] = value_at(first + i);
      CHECK(cudaMemcpy(data() + first, chunk.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
  }

  /// Calls visit(i, element i) for every i from `begin` up to `end`.
  void read(std::size_t begin, std::size_t end, const auto& visit) const {
    std::vector<T> chunk(std::min(end - begin, chunk_size));
    for (std::size_t first = begin; first < end; first += chunk_size) {
      const std::size_t count = std::min(chunk_size, end - first);
      CHECK(cudaMemcpy(chunk.data(), data() + first, count * sizeof(T), cudaMemcpyDeviceToHost));
      for (std::size_t i = 0; i < count; ++i) visit(first + i, chunk[i]);
    }
  }

 private:
  /// Transfers go in pieces, so that the host needs no copy of a large array.
  static constexpr std::size_t chunk_size = 1 << 20;

  std::string name_;
  std::size_t size_;
  void* data_ = nullptr;
};

/// Returns the device time, in milliseconds, of the work that `enqueue` puts on the default stream.
double time_ms(const auto& enqueue) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  enqueue();
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(stop));
  return ms;
}

/// The median of several timed runs, after one that loads the module.
double median_ms(const auto& enqueue, std::size_t runs = 5) {
  enqueue();
  std::vector<double> times(runs);
  for (double& ms : times) ms = time_ms(enqueue);
  std::ranges::sort(times);
  return times[runs / 2];
}

}  // namespace gpudoctor::harness
