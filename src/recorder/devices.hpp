#pragma once

#include <atomic>

#include "recorder/driver.hpp"
#include "recorder/mutex.hpp"
#include "recorder/session.hpp"

// The devices and contexts that the program uses.

namespace gpudoctor::recorder {

struct Context {
  std::atomic<CUcontext> handle;  ///< null while the slot is free
  Index index;
  std::atomic<Index> device;
  std::atomic<Index> usage;
  std::atomic<std::uint64_t> cost_bytes;  ///< 0 where it could not be measured
  std::atomic<int> primary_references;
  std::atomic<std::uint64_t>
      peers;                      ///< a bit for each device, by ordinal, that may reach its memory
  std::atomic<CUdeviceptr> page;  ///< its DevicePage as the GPU sees it, once registered
  std::atomic<bool> page_refused;
  std::atomic<bool> closing;  ///< a call that may destroy it is running
  std::atomic<CUstream> own_stream;
};

/// Returns the device's entry in the channel, and adds it on first use.
Index device_index(CUdevice device);
CUdevice device_ordinal(Index device);

Context* find_context(CUcontext handle);
/// Finds the context, or adds it if it is new. Returns null for a bad handle or a full table.
Context* adopt_context(CUcontext handle);
Context* current_context();
/// Finds a context that is not closing. Use BorrowedContext to keep it from being destroyed.
Context* context_on(Index device);
Context& context_at(Index index);
void forget_context(Context& context);

/// Waits until no BorrowedContext uses the context, and then marks it as closing.
void begin_closing(Context& context);

/// Picks any context on the device, and keeps other threads from destroying it meanwhile.
class BorrowedContext {
 public:
  explicit BorrowedContext(Index device);

  /// Null if the device has no context.
  [[nodiscard]] CUcontext handle() const { return handle_; }

 private:
  Lock lock_;
  CUcontext handle_ = nullptr;
};

inline channel::DevicePage& page_of(const Context& context) {
  return shared().pages[context.index - 1];
}

/// Returns the GPU's address of a place in the context's page, or 0 if the GPU cannot write there.
CUdeviceptr device_address(Context& context, const void* place);

}  // namespace gpudoctor::recorder
