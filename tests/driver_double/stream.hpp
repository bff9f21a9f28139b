#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "context.hpp"

namespace gpudoctor::driver_double {

/// Runs on the stream's own thread, without the lock. Any other result than success is a fault.
using Work = std::function<CUresult()>;

/// The point in a stream at which so many steps have run.
struct Mark {
  CUstream stream = nullptr;
  std::uint64_t steps = 0;

  [[nodiscard]] bool reached() const;
};

struct Step {
  Work work;
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::vector<Mark> after;
};

}  // namespace gpudoctor::driver_double

struct CUstream_st {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  unsigned flags = 0;
  bool legacy = false;
  std::thread::id default_of;  ///< the thread whose per-thread stream this is

  std::deque<gpudoctor::driver_double::Step> queue;
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
  bool has_worker = false;
  bool destroyed = false;
  bool ends_in_kernel = false;

  bool captures_for_graphics = false;
  CUgraph capture = nullptr;
  std::vector<CUgraphNode> capture_tail;
};

namespace gpudoctor::driver_double {

using Stream = CUstream_st;

/// Set while a _ptsz or _ptds entry point runs: stream 0 is then the thread's own.
inline thread_local bool per_thread_default = false;

Stream& resolve(CUstream stream);
/// Queues the step, or adds it to the graph that the stream is capturing.
void submit(Stream& stream, Step step);
void synchronize(Stream& stream);

void await_streams(const Context& context);
void destroy_streams(const Context& context);

}  // namespace gpudoctor::driver_double
