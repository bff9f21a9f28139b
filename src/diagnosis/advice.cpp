#include "diagnosis/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/inquiry.hpp"

namespace gpudoctor::diagnosis {
namespace {

const Event* advice_on(const Evidence& run, std::string_view topic) {
  for (const Process& process : run.processes) {
    for (const Event& event : process.events) {
      if (event.kind == EventKind::advice && event.quote && detail(event, "topic") == topic) {
        return &event;
      }
    }
  }
  return nullptr;
}

bool has_pool_figures(const Finding& finding) {
  return std::ranges::any_of(finding.evidence, [](const Clue& clue) {
    return clue.label == "pool" || clue.label == "in the pool";
  });
}

}  // namespace

void flag_misleading_advice(const Evidence& run, Finding& finding) {
  const auto is_among = [&](std::initializer_list<std::string_view> ids) {
    return std::ranges::find(ids, finding.id) != ids.end();
  };
  const auto flag = [&](std::string_view topic, std::string_view what, std::string_view why) {
    const Event* event = advice_on(run, topic);
    if (event == nullptr) return;
    finding.evidence.push_back(
        {"misleading", fmt::format("the advice {} (line {}): {}", what, event->quote->line, why)});
  };
  if (is_among({"out-of-memory", "memory-held-by-others", "allocation-size-overflow"}) &&
      has_pool_figures(finding)) {
    flag("fragmentation", "on fragmentation",
         "the pool's unused part is too small to be the cause");
  }
  if (finding.id == "device-assert") {
    flag("assertions", "on TORCH_USE_CUDA_DSA", "the assertion fired without it; do not rebuild");
  } else {
    flag("assertions", "on TORCH_USE_CUDA_DSA",
         "it comes with every CUDA error, and no assertion failed");
  }
  if (is_among({"out-of-memory", "arch-mismatch", "ptx-too-new", "device-busy", "no-device",
                "driver-too-old", "driver-library-mismatch", "fork-after-init", "ecc-error",
                "gpu-off-bus", "nvlink-error", "fabric-manager"})) {
    flag("blocking", "on CUDA_LAUNCH_BLOCKING", "it finds a faulty kernel, and there is none");
  }
}

}  // namespace gpudoctor::diagnosis
