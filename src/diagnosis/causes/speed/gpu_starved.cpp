#include <fmt/format.h>

#include "diagnosis/causes.hpp"
#include "diagnosis/slowness.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// Without this, a user who adds the workers that the fix names would think that it had failed.
void add_speed_up_needed(const Loss& loss, Finding& finding) {
  constexpr double workers_in_fix = 8;
  constexpr double least_rest = 0.001;
  const double times = loss.share() / std::max(1 - loss.share(), least_rest);
  if (times <= workers_in_fix) return;
  finding.facts.emplace_back(Remark{
      "to keep up", fmt::format("this must get about {:.0f} times as fast, so a few workers will "
                                "shorten the wait but not end it",
                                times)});
}

void check_gpu_starved(ProcessScope& scope) {
  const auto loss = notable_loss(scope.process, {spent_on::host_work});
  if (!loss) return;
  const TimeShares& shares = loss->use->shares;
  // A better input pipeline hides the copies too.
  const double copies_ms =
      loss_to(*loss->use, {spent_on::small_copy, spent_on::pageable_copy}).sum.ms();
  Candidate& candidate =
      report_loss(scope, *loss,
                  fmt::format("the GPU is idle for {} of the time while the host {}",
                              format_share(loss->share()), loss->largest().what),
                  std::min(loss->sum.host_ms + copies_ms + knock_on_ms(*loss),
                           shares.total_ms() - shares.busy_ms));
  add_speed_up_needed(*loss, candidate.finding);
}

}  // namespace

const Cause gpu_starved{
    .id = "gpu-starved",
    .category = Category::slow_host,
    .rule = check_gpu_starved,
    .fix =
        "Do this work in another thread or process while the GPU runs the step before, or do it "
        "once before the loop.\nMove it to the GPU, or do it less often.",
};

}  // namespace gpudoctor::diagnosis
