#include "diagnosis/precedence.hpp"

#include <algorithm>

namespace gpudoctor::diagnosis {
namespace {

bool is_among(const Candidate& claim, std::initializer_list<std::string_view> ids) {
  return std::ranges::find(ids, claim.finding.id) != ids.end();
}

bool is_kernel_fault(const Candidate& claim) {
  return is_contained_fault(claim) ||
         is_among(claim, {"device-assert", "use-after-free", "out-of-bounds", "misaligned-address",
                          "watchdog-timeout", "illegal-address", "launch-failure"});
}

bool is_about_memory(const Candidate& claim) {
  return is_among(claim, {"allocation-size-overflow", "memory-held-by-others",
                          "memory-fragmentation", "out-of-memory"});
}

bool has_rank(const Candidate& claim) {
  return claim.finding.process && claim.finding.process->rank;
}

}  // namespace

bool is_contained_fault(const Candidate& claim) {
  return claim.finding.id == "ecc-error" && claim.finding.confidence == Confidence::possible;
}

Depth depth_of(const Candidate& claim) {
  if (is_among(claim, {"collective-timeout", "cuda-error"})) return Depth::symptom;
  if (!claim.from_text || is_contained_fault(claim)) return Depth::program;
  if (claim.finding.confidence == Confidence::possible || claim.gives_way) return Depth::ambiguous;
  if (is_among(claim, {"gpu-off-bus", "ecc-error", "nvlink-error"})) return Depth::hardware;
  if (is_among(claim, {"fork-after-init", "container-no-gpu", "stub-library",
                       "driver-library-mismatch", "fabric-manager"})) {
    return Depth::set_up;
  }
  return claim.finding.id == "no-driver" ? Depth::no_driver : Depth::program;
}

bool follows_in_text(const Candidate& root, const Candidate& later) {
  if (!root.from_text || !later.from_text || root.finding.severity != Severity::error) return false;
  if (root.finding.id == later.finding.id) return true;
  if (depth_of(later) == Depth::hardware) return false;
  const bool survived = later.finding.severity == Severity::note && later.order < root.order;
  if (survived && is_about_memory(later) && is_kernel_fault(root)) return false;
  if (depth_of(root) < Depth::program || depth_of(later) > Depth::program) return true;
  // A rank that loses a peer may fault too, but one that ran out of memory has its own cause.
  const bool same_process =
      root.finding.process == later.finding.process || !has_rank(root) || !has_rank(later);
  if (later.finding.id == "process-killed" || is_kernel_fault(later)) return true;
  if (is_about_memory(root) && is_about_memory(later)) return true;
  return same_process && is_kernel_fault(root);
}

}  // namespace gpudoctor::diagnosis
