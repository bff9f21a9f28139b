#pragma once

#include <cstdint>
#include <optional>

#include "recorder/devices.hpp"

// The ledger: live buffers, recently freed ones, and totals by call site.

namespace gpudoctor::recorder {

struct Allocation {
  CUdeviceptr address;
  std::uint64_t bytes;
  std::uint64_t number;  ///< the process's nth, from 1
  Index stack;
  std::uint16_t usage;  ///< 0 where a cuMemCreate handle still holds the memory
  std::uint16_t context;
  std::uint8_t device;
  channel::MemoryKind kind;
  bool guarded;
  bool padded;

  /// What it takes from a simulated budget.
  [[nodiscard]] std::uint64_t charge() const;
};

Index add_usage(Index stack, Index device, channel::MemoryKind kind, std::uint64_t bytes);
void grow_usage(Index usage, std::uint64_t bytes);
void drop_usage(Index usage, std::uint64_t bytes);
/// Keeps the totals as they stand, since a program that fails frees its buffers on the way out.
void freeze_usage();

/// False when the table is full.
bool add_allocation(const Allocation& allocation);
std::optional<Allocation> find_allocation(CUdeviceptr address);
std::optional<Allocation> allocation_around(CUdeviceptr address);
/// Moves it among the freed, and takes it off its site's total. Does nothing if another thread
/// has been given its address already.
void remove_allocation(const Allocation& allocation, Index freed_at);

using AllocationVisitor = void (*)(const Allocation&);
void forget_allocations(const Context& context, AllocationVisitor before_each);
void visit_allocations(const Context& context, AllocationVisitor visit);

/// The launch with the buffers that its arguments pointed into when it was made.
channel::ResolvedLaunch resolve_pointers(const channel::Launch& launch);

/// Notes a launch that is given the address of a freed buffer.
void check_for_freed_arguments(const channel::Launch& launch);

}  // namespace gpudoctor::recorder
