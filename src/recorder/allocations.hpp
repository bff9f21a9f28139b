#pragma once

#include <cstdint>
#include <optional>

#include "recorder/devices.hpp"

// Tracks the live buffers, the recently freed ones, and the totals of each call site.

namespace gpudoctor::recorder {

struct Allocation {
  CUdeviceptr address;
  std::uint64_t bytes;
  std::uint64_t number;  ///< the process's nth, from 1
  Index stack;
  std::uint16_t usage;  ///< 0 for a mapping while its cuMemCreate handle is counted instead
  std::uint16_t context;
  std::uint8_t device;
  channel::MemoryKind kind;
  bool guarded;
  bool padded;
  bool is_tensor;

  /// The bytes that it takes from a simulated budget.
  [[nodiscard]] std::uint64_t charge() const;
};

Index add_usage(Index stack, Index device, channel::MemoryKind kind, std::uint64_t bytes);
void grow_usage(Index usage, std::uint64_t bytes);
void drop_usage(Index usage, std::uint64_t bytes);
/// Saves a copy of the totals, because a failing program frees its buffers before it exits.
void freeze_usage();

/// Returns false if the table is full.
bool add_allocation(const Allocation& allocation);
std::optional<Allocation> find_allocation(CUdeviceptr address);
std::optional<Allocation> allocation_around(CUdeviceptr address);
/// The live or freed buffer that holds the address. A signal handler may call this.
std::optional<channel::Buffer> device_buffer_at(CUdeviceptr address);
/// For an address that the driver does not know, the live buffer that ends shortly before it.
std::optional<channel::Buffer> device_buffer_below(CUdeviceptr address);
/// Records the buffer as freed, and subtracts it from its site's total. Does nothing if the driver
/// has already given its address to another thread.
void remove_allocation(const Allocation& allocation, Index freed_at);

using AllocationVisitor = void (*)(const Allocation&);
void forget_allocations(const Context& context, AllocationVisitor before_each);
void visit_allocations(const Context& context, AllocationVisitor visit);

/// Finds the buffers that the launch's arguments pointed into at the time of the launch.
channel::ResolvedLaunch resolve_pointers(const channel::Launch& launch);

/// The same for a launch that has just been made, with only the live buffers. It is much quicker.
channel::ResolvedLaunch resolve_buffers(const channel::Launch& launch);

std::uint64_t buffers_freed();
void add_stale_launch(const channel::ResolvedLaunch& launch);
/// Notes a launch that is given the address of a freed buffer.
void check_for_freed_arguments(const channel::Launch& launch);

}  // namespace gpudoctor::recorder
