#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/causes.hpp"
#include "diagnosis/slowness.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr double usual_workers = 8;
constexpr double worker_limit = 32;
/// Workers slow each other down, and must hand their batches over.
constexpr double worker_margin = 1.5;

/// What it takes to hide the host's work behind the rest of a step.
struct WorkerNeed {
  double speed_up = 0;
  double cores = 0;
  double workers = 0;  ///< for a loader that has none
  double factor = 0;   ///< for one that has some
};

bool is_in_dataset(const TimeEntry& entry) {
  return entry.kind == host_kind::loads_itself || entry.kind == host_kind::dataset_wait;
}

bool needs_no_core(const TimeEntry& entry) {
  return entry.kind == host_kind::dataset_wait || entry.kind == host_kind::file_wait ||
         entry.kind == host_kind::sleep_or_socket;
}

WorkerNeed worker_need(const Loss& loss) {
  constexpr double least_share = 0.001;
  const TimeShares& shares = loss.use->shares;
  TimeEntry work;
  double waiting_ms = 0;
  for (const TimeEntry* entry : loss.entries) {
    // A loader's workers take over only what its Dataset does.
    if (is_in_dataset(loss.largest()) && !is_in_dataset(*entry)) continue;
    work += *entry;
    if (needs_no_core(*entry)) waiting_ms += entry->ms();
  }
  // Workers that exist are at work for the whole step, and not only while the program waits.
  const double work_ms = loss.largest().kind == host_kind::loader_wait
                             ? shares.total_ms()
                             : std::min(std::max(work.host_ms, work.ms()), shares.total_ms());
  // After the fix, the host's other work overlaps the GPU's, so only the longer of the two counts.
  const double rest_ms = std::max({shares.total_ms() - shares.idle_ms, shares.idle_ms - work.ms(),
                                   least_share * shares.total_ms()});
  const std::uint64_t cores = loss.use->cores.value_or(0);
  WorkerNeed need{.speed_up = work_ms / rest_ms,
                  .cores = cores > 0 ? static_cast<double>(cores) : usual_workers};
  const double wanted = std::ceil(worker_margin * need.speed_up);
  const double usual = std::min(usual_workers, need.cores);
  // Work that mostly waits needs a core only while it computes.
  const double computing = std::max(least_share, 1 - waiting_ms / work.ms());
  const double most = std::floor(need.cores / (computing < 0.5 ? computing : 1));
  need.workers =
      std::min({wanted <= usual ? usual : std::ceil(wanted / 4) * 4, most, worker_limit});
  need.factor = std::min(wanted, worker_limit);
  return need;
}

/// Without this, a user who adds workers could think that the fix had failed.
void add_speed_up_needed(const Loss& loss, const WorkerNeed& need, Finding& finding) {
  const double times = std::round(need.speed_up);
  const bool names_workers = contains(finding.fix, "num_workers=");
  const bool has_workers = loss.largest().kind == host_kind::loader_wait;
  std::string advice;
  if ((names_workers || has_workers) && times > (has_workers ? need.factor : need.workers)) {
    advice = ", so workers will shorten the wait but not end it";
    if (names_workers && loss.use->cores && need.workers < worker_limit)
      advice += "; the process has " + counted(*loss.use->cores, "core");
  } else if (names_workers && need.workers > need.cores && times > 1) {
    advice = "; it mostly waits, so you can use more workers than cores";
  } else if (times <= usual_workers) {
    return;
  }
  finding.facts.emplace_back(Remark{
      "to keep up", fmt::format("this must get about {:.0f} times as fast{}", times, advice)});
}

void check_gpu_starved(ProcessScope& scope) {
  const auto loss = notable_loss(scope.process, {spent_on::host_work});
  if (!loss) return;
  const TimeShares& shares = loss->use->shares;
  // A better input pipeline hides the copies too.
  const double copies_ms =
      loss_to(*loss->use, {spent_on::small_copy, spent_on::pageable_copy}).sum.ms();
  const WorkerNeed need = worker_need(*loss);
  Candidate& candidate =
      report_loss(scope, *loss,
                  fmt::format("the GPU is idle for {} of the time while the host {}",
                              format_share(loss->share()), loss->largest().what),
                  std::min(loss->sum.host_ms + copies_ms + knock_on_ms(*loss),
                           shares.total_ms() - shares.busy_ms),
                  {.values = {{"workers", fmt::format("{:.0f}", need.workers)},
                              {"factor", fmt::format("{:.0f}", need.factor)}}});
  add_speed_up_needed(*loss, need, candidate.finding);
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
