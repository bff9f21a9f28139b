#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "driver/cuda.hpp"
#include "worker/parent.hpp"

namespace gpudoctor::worker {

class CudaError : public std::runtime_error {
 public:
  CudaError(const std::string& call, CUresult code, const std::string& name);
  [[nodiscard]] const Failure& failure() const { return failure_; }

 private:
  Failure failure_;
};

/// Makes driver calls, for one device if `device` is set, and announces each to the parent.
struct CudaCalls {
  const Parent& parent;
  const driver::Cuda& api;
  std::optional<int> device;

  [[nodiscard]] CudaCalls on(int index) const { return {parent, api, index}; }

  template <typename Function, typename... Arguments>
  CUresult attempt(const Function& function, Arguments... arguments) const {
    return parent.announce(function.name(), device, [&] { return function(arguments...); });
  }

  /// Throws CudaError.
  template <typename Function, typename... Arguments>
  void require(const Function& function, Arguments... arguments) const {
    const CUresult code = attempt(function, arguments...);
    if (code != CUDA_SUCCESS) throw CudaError(function.name(), code, api.error_name(code));
  }

  /// Runs `work`. If a CUDA call in it fails, sends that failure to the parent.
  template <typename Work>
  void report_failure_of(Work work) const {
    try {
      work();
    } catch (const CudaError& error) {
      parent.tell({.failed = FailedCall{device, error.failure()}});
    }
  }

  [[nodiscard]] CUdevice handle() const;
  /// Returns 0 if the driver does not know the attribute.
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  [[nodiscard]] std::string uuid() const;
  /// Needs a current context.
  [[nodiscard]] std::uint64_t free_bytes() const;
};

/// Owns a context, which is current on this thread. Destroying it frees its allocations.
class Context {
 public:
  explicit Context(const CudaCalls& cuda);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

 private:
  CudaCalls cuda_;
  CUcontext handle_ = nullptr;
};

}  // namespace gpudoctor::worker
