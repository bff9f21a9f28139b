#pragma once

#include <functional>
#include <vector>

#include "kernel_launcher/gpu.hpp"
#include "model/observation.hpp"
#include "single_kernel/contents.hpp"

namespace gpudoctor::kernel_launcher {

/// One buffer argument on the device. An output, which has no fill, starts as a poison pattern.
/// An element counts as unwritten only if it keeps two different ones over two launches.
class Buffer {
 public:
  Buffer(const Gpu& gpu, const single_kernel::LaunchTask& task,
         const single_kernel::Argument& argument);

  [[nodiscard]] CUdeviceptr address() const { return address_; }

  // As floating-point numbers: a NaN, and one so small that adding to it changes it.
  static constexpr unsigned char first_poison = 0xff;
  static constexpr unsigned char second_poison = 0xa5;

  void fill(unsigned char poison) const;
  /// After a launch: whether any element has kept that pattern, and each one before it.
  bool find_unwritten(unsigned char poison);

  /// Saves it and observes how it compares, as far as its argument asks.
  void report() const;

 private:
  using Visitor = std::function<void(std::uint64_t index, const unsigned char* bytes)>;

  void read(const Visitor& visit) const;
  void upload(const single_kernel::Contents& contents) const;
  [[nodiscard]] Comparison compare() const;

  const Gpu& gpu_;
  const single_kernel::LaunchTask& task_;
  const single_kernel::Argument& argument_;
  const single_kernel::Element& element_;
  CUdeviceptr address_ = 0;
  std::vector<bool> unwritten_;
  std::vector<bool> kept_first_poison_;
};

}  // namespace gpudoctor::kernel_launcher
