#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "launch.hpp"
#include "stream.hpp"

struct CUgraphNode_st {
  gpudoctor::driver_double::Step step;
  std::shared_ptr<gpudoctor::driver_double::Launch> launch;  ///< of a kernel node
  CUgraph graph = nullptr;
  CUgraphNode cloned_from = nullptr;
  std::vector<CUgraphNode> dependencies;
  std::vector<CUgraph> bodies;  ///< of a child graph or a conditional node
  std::size_t chosen_body = 0;
  bool is_conditional = false;
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  std::thread::id capturing_thread;
  bool invalidated = false;
  CUgraph recaptures = nullptr;  ///< the graph whose shape this capture must have
};

namespace gpudoctor::driver_double {

using Graph = CUgraph_st;
using Node = CUgraphNode_st;

CUgraphNode add_node(Graph& graph, Node node);
Node kernel_node(const std::shared_ptr<Launch>& launch);

/// Runs the graph on the calling thread, as a kernel that launches it from the device does.
CUresult run_from_device(CUgraphExec executable);

}  // namespace gpudoctor::driver_double
