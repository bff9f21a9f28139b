#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/causes.hpp"
#include "diagnosis/slowness.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr double usual_workers = 8;

/// How many times as fast the work must get to hide behind the rest of a step.
double speed_up_needed(const Loss& loss) {
  constexpr double least_rest = 0.001;
  return loss.share() / std::max(1 - loss.share(), least_rest);
}

/// Workers that compute need a core each, so only those that wait can safely be many.
double workers_for(const Loss& loss) {
  constexpr double most_workers = 32;
  constexpr double margin = 1.5;  // the rest of a step gets faster once the host no longer rests
  if (loss.largest().kind != host_wait) return usual_workers;
  return std::clamp(std::ceil(margin * speed_up_needed(loss) / 4) * 4, usual_workers, most_workers);
}

/// Without this, a user who adds the workers that the fix names could think that it had failed.
void add_speed_up_needed(const Loss& loss, Finding& finding) {
  const double times = speed_up_needed(loss);
  if (times <= usual_workers) return;
  finding.facts.emplace_back(Remark{
      "to keep up", fmt::format("this must get about {:.0f} times as fast{}", times,
                                times <= workers_for(loss)
                                    ? "; workers that mostly wait may outnumber the cores"
                                    : ", so a few workers will shorten the wait but not end it")});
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
                           shares.total_ms() - shares.busy_ms),
                  {.values = {{"workers", fmt::format("{:.0f}", workers_for(*loss))}}});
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
