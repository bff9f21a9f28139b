#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "worker/protocol.hpp"

namespace gpudoctor::probe {

/// All that a worker has said so far.
struct WorkerResults {
  std::optional<worker::CudaLibrary> library;
  int device_count = 0;
  std::vector<worker::CudaDevice> devices;
  std::vector<worker::FailedCall> failures;
  std::vector<worker::SelfTest> self_tests;
  std::vector<worker::Bandwidth> bandwidths;
  std::optional<std::uint64_t> context_bytes;

  worker::NvmlStatus nvml;
  std::vector<worker::GpuUse> uses;
  std::vector<worker::GpuCondition> conditions;

  worker::Holding holding;

  std::optional<Event> driver_failure;  ///< it hung or crashed in the driver
  std::string error;                    ///< it stopped for a reason of its own
};

}  // namespace gpudoctor::probe
