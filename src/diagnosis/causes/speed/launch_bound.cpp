#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/slowness.hpp"
#include "model/describe.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

double per_launch(const TimeUse& use, double ms) {
  return ms / static_cast<double>(std::max<std::uint64_t>(use.launches, 1));
}

/// Fused kernels keep their values in registers, so a fix can also save the time of each kernel
/// that is shorter than the GPU's wait for it.
double fusable_ms(const TimeUse& use, double waiting_ms) {
  const double each_wait_ms = per_launch(use, waiting_ms);
  double ms = use.shares.busy_ms;
  for (const TimeEntry& kernel : use.kernels) {
    if (kernel.gpu_ms > each_wait_ms * static_cast<double>(kernel.count)) ms -= kernel.gpu_ms;
  }
  // Only the longest kernels are listed, so the rest may not all be short.
  return std::max(std::min(ms, waiting_ms), use.short_work_ms);
}

/// A stack cannot tell a framework's native code from other work of the line that calls it.
void add_doubt(const Loss& loss, Finding& finding) {
  const auto entry = std::ranges::find_if(loss.entries, [](const TimeEntry* each) {
    return each->kind == host_kind::call_or_arguments;
  });
  if (entry == loss.entries.end()) return;
  const double share = loss.use->shares.share_of((*entry)->ms());
  if (share < least_slow_share) return;
  finding.confidence = Confidence::likely;
  finding.facts.emplace_back(Remark{
      "to be sure", fmt::format("if {} also computes an argument, that may take {} of the time; "
                                "move it to a line of its own, and measure again",
                                describe((*entry)->site.frame()), format_share(share))});
}

void check_launch_bound(ProcessScope& scope) {
  const auto loss = notable_loss(scope.process, {spent_on::launching});
  if (!loss) return;
  const TimeUse& use = *loss->use;
  // Fewer and larger steps also need fewer copies and waits. Many of those are a cause of their
  // own.
  const Loss calls = loss_to(use, {spent_on::sync, spent_on::small_copy});
  const double calls_ms =
      (calls.share() < loss->share() ? calls.sum.ms() : 0) + use.shares.waiting_ms;
  Candidate& candidate = report_loss(scope, *loss,
                                     fmt::format("the host cannot launch kernels as fast as they "
                                                 "end, so the GPU is idle for {} of the time",
                                                 format_share(loss->share())),
                                     loss->sum.ms() + fusable_ms(use, loss->sum.ms()) + calls_ms);
  const auto each_us = [&](double ms) { return per_launch(use, 1000 * ms); };
  candidate.finding.facts.emplace_back(Remark{
      "launches",
      fmt::format("{:.0f} a step; on average a kernel runs for {:.1f} µs, and the GPU then waits "
                  "{:.1f} µs for the next",
                  use.per_step(static_cast<double>(use.launches)), each_us(use.shares.busy_ms),
                  each_us(loss->sum.ms()))});
  add_doubt(*loss, candidate.finding);
}

}  // namespace

const Cause launch_bound{
    .id = "launch-bound",
    .category = Category::slow_host,
    .rule = check_launch_bound,
    .fix =
        "Give each launch more work: move the loop into the kernel, or merge kernels that follow "
        "each other.\nCapture the step in a CUDA graph with cudaStreamBeginCapture, and replay it "
        "with cudaGraphLaunch.",
};

}  // namespace gpudoctor::diagnosis
