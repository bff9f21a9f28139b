#pragma once

#include <functional>
#include <vector>

#include "kernel_launcher/gpu.hpp"
#include "model/observation.hpp"
#include "single_kernel/contents.hpp"

namespace gpudoctor::kernel_launcher {

/// One buffer argument on the device. An output has no fill, so it starts as a poison pattern. An
/// element counts as unwritten only if it keeps a different pattern in each of two launches.
class Buffer {
 public:
  Buffer(const Gpu& gpu, const single_kernel::LaunchTask& task,
         const single_kernel::Argument& argument);

  [[nodiscard]] CUdeviceptr address() const { return address_; }

  // As floating-point numbers, the first is a NaN. The second is so small that any addition changes
  // it.
  static constexpr unsigned char first_poison = 0xff;
  static constexpr unsigned char second_poison = 0xa5;

  void fill(unsigned char poison) const;
  /// Call after a launch. Returns whether it takes the second poison to tell what became of an
  /// element, because the element has kept the first or is NaN.
  bool note_launch(unsigned char poison);

  /// Fills the buffer, and keeps a copy on the device if there is room, because a fill is slow.
  void fill_for_repeats();
  /// Undoes what a launch did to the buffer, so that a kernel that works in place repeats its work.
  void restore() const;

  /// Saves the buffer and reports its comparison, if the argument asks for them.
  void report() const;

 private:
  using Visitor = std::function<void(std::uint64_t index, const unsigned char* bytes)>;

  [[nodiscard]] std::uint64_t bytes() const {
    return (argument_.count + argument_.extra) * element_.bytes;
  }
  [[nodiscard]] bool is_one_byte_repeated() const;
  void read(const Visitor& visit) const;
  void upload(const single_kernel::Contents& contents) const;
  [[nodiscard]] Comparison compare() const;

  const Gpu& gpu_;
  const single_kernel::LaunchTask& task_;
  const single_kernel::Argument& argument_;
  const single_kernel::Element& element_;
  CUdeviceptr address_ = 0;
  CUdeviceptr copy_ = 0;
  std::vector<bool> unwritten_;
  std::vector<bool> looks_like_first_poison_;
};

}  // namespace gpudoctor::kernel_launcher
