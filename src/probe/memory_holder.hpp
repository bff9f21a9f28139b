#pragma once

#include <cstdint>
#include <memory>

namespace gpudoctor::probe {

class WorkerProcess;

/// Makes a device look smaller: a child process holds the rest of its memory. That memory is free
/// again once the holder is destroyed, or the thread that made it ends in any way.
/// Failures throw std::runtime_error.
class MemoryHolder {
 public:
  explicit MemoryHolder(int device);
  MemoryHolder(const MemoryHolder&) = delete;
  MemoryHolder& operator=(const MemoryHolder&) = delete;
  ~MemoryHolder();

  /// Leaves this much, to 2 MiB, for a new process and its first context. Where less is free it
  /// holds nothing.
  void leave_free(std::uint64_t bytes);

  [[nodiscard]] std::uint64_t free_bytes() const;
  /// Without the holder's own context.
  [[nodiscard]] std::uint64_t held_bytes() const;
  /// NVML lists the holder among a device's processes.
  [[nodiscard]] std::int64_t pid() const;

 private:
  void await_answer();

  std::unique_ptr<WorkerProcess> worker_;
};

}  // namespace gpudoctor::probe
