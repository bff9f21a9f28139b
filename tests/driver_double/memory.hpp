#pragma once

#include <map>
#include <span>

#include "context.hpp"
#include "stream.hpp"

// A device address is a host address, backed by pages that cost nothing until they are touched.

namespace gpudoctor::driver_double {

enum class Kind { plain, managed, pooled, host, mapped };

struct Region {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  Kind kind = Kind::plain;
  CUcontext context = nullptr;  ///< frees it when destroyed
  CUdevice device = 0;
  CUmemGenericAllocationHandle backing = 0;  ///< of a mapping
  std::set<CUdevice> granted;                ///< access to a mapping
  bool rdma_capable = true;
};

std::map<CUdeviceptr, Region>& regions();
/// The region that holds the address, or null.
Region* region_at(CUdeviceptr address);

/// Whether every byte lies in memory that the context may use.
bool is_allocated(const Context& context, CUdeviceptr address, std::size_t bytes);
/// Also true for the slack around plain allocations.
bool kernel_can_reach(const Context& context, CUdeviceptr address, std::size_t bytes);

void free_memory(const Context& context);

Step value_writes(const Context& context, std::span<const CUstreamBatchMemOpParams> operations);

inline char* on_host(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

}  // namespace gpudoctor::driver_double
