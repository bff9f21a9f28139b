#pragma once

#include "recorder/backlog.hpp"
#include "recorder/call.hpp"
#include "recorder/devices.hpp"
#include "recorder/mutex.hpp"
#include "recorder/safe_repeats.hpp"

// Queues the progress markers. A launch's marker stays pending until the program queues or waits
// for something else, because the next launch decides whether it is wanted. A marker would
// serialise a programmatic dependent launch, and a repeat of the same launch needs none. If the
// program leaves the stream alone, the poll thread queues the pending marker.

namespace gpudoctor::recorder {

struct Stream {
  Mutex mutex;                     ///< held across a launch and its marker
  std::atomic<std::uint64_t> key;  ///< 0 once the handle is no longer valid
  CUstream handle;
  std::atomic<Context*> context;
  std::uintptr_t owner;  ///< for a per-thread stream, the only thread that can use it
  std::uint32_t slot;
  std::atomic<bool> marker_pending;
  std::atomic<bool> delayed;  ///< a copy or a wait has been queued since its last launch
  std::uint64_t launch_hash;  ///< of its last launch
  std::uint32_t repeats;      ///< launches in a row that may share a marker
  SafeRepeats safe_repeats;
  struct Pace {
    std::uint64_t done, looked_ns, advanced_ns;
    bool quick;
  } pace;
  /// The last launches, if one Python operation made them all through cuBLAS.
  struct Operation {
    Index python_stack, last_kernel;
    std::uint32_t launches;
  } operation;
  Backlog backlog;

  [[nodiscard]] channel::Stream& shared_part() const { return shared().streams[slot]; }
};

/// Locks the stream's entry, and adds it on first use. Returns null if it cannot follow the stream.
Stream* lock_stream(CUstream handle);
std::span<Stream> all_streams();

/// If the program has just passed a default stream, that stream's context is known to be current.
enum class NamedBy { program, recorder };

// With the stream locked:
void write_marker(Stream& stream, std::uint64_t value, NamedBy named_by);
void set_marker_pending(Stream& stream);
void clear_marker_pending(Stream& stream);
/// Queues the pending marker, unless the stream is held or this thread cannot use it.
void mark(Stream& stream);
/// Asks the driver whether the stream has ended, and records a fault if the driver reports one.
bool has_ended(const Stream& stream);

/// Queues the pending markers of the other streams. Call it before work is queued on `stream`.
void mark_other_streams(const Stream& stream);
/// Whether no other stream has a pending marker. The caller's own stream must have one.
bool others_are_marked();
void mark_all_streams();
void note_dependent_launch();
bool uses_dependent_launches();

/// Waits up to 5 s for a context's work to end or to fault. Null means all contexts, at exit.
void drain(const Context* context);
/// Call this after the context is destroyed. It records the launches that were not seen to end.
void forget_streams(const Context& context);

/// Queues the markers that must precede other work on the stream. Returns its entry, unlocked, or
/// null if there was nothing to do.
Stream* mark_before_other_work(CUstream handle, bool delays = false);
/// The hook for calls that queue other work. `delays` says that the work may take long.
CUresult queue_work(Call& call, CUstream stream, bool delays);
CUresult queue_fill(Call& call, CUstream stream, std::uint64_t bytes);
/// The hook for calls that wait for the device.
CUresult wait_for_device(Call& call);
/// The hook for calls that queue work which the next launch on any stream may have to wait for.
CUresult delay_all_streams(Call& call);
CUresult destroy_stream(Call& call, CUstream stream);

}  // namespace gpudoctor::recorder
