#include "diagnosis/slowness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/facts.hpp"
#include "diagnosis/remedies.hpp"
#include "model/describe.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {

std::string Loss::how_often() const {
  // So short a step is one round of the loop at fault, and not what its author calls a step.
  if (use->steps->mean_ms < 1) return format_count(sum.count) + " times";
  const double each_step = use->per_step(static_cast<double>(sum.count));
  if (each_step >= 1.5)
    return format_count(std::llround(std::min(each_step, exact_integer_limit))) + " times a step";
  return each_step >= 0.9 ? "in each step"
                          : fmt::format("{} times in {}", format_count(sum.count),
                                        counted(use->steps->count, "step"));
}

const TimeUse* judged_time(const Process& process) {
  return process.time_use && process.time_use->can_judge() ? &*process.time_use : nullptr;
}

Loss loss_to(const TimeUse& use, std::initializer_list<std::string_view> activities) {
  Loss loss{&use};
  for (const TimeEntry& entry : use.losses) {
    if (std::ranges::count(activities, std::string_view(entry.activity)) == 0) continue;
    loss.entries.push_back(&entry);
    loss.sum += entry;
  }
  std::ranges::stable_sort(loss.entries, std::greater{}, [](const TimeEntry* entry) {
    return std::pair(!entry->what.empty(), entry->ms());
  });
  return loss;
}

std::optional<Loss> notable_loss(const Process& process,
                                 std::initializer_list<std::string_view> activities) {
  const TimeUse* use = judged_time(process);
  if (use == nullptr) return {};
  Loss loss = loss_to(*use, activities);
  return loss.share() >= least_slow_share ? std::optional(std::move(loss)) : std::nullopt;
}

double knock_on_ms(const Loss& loss) {
  double ms = loss_to(*loss.use, {spent_on::launching}).sum.ms() * loss.share() +
              loss.use->shares.waiting_ms;
  for (const TimeEntry& entry : loss.use->losses) {
    if (entry.site.is_known() && entry.site.is_at(loss.largest().site) &&
        std::ranges::count(loss.entries, &entry) == 0)
      ms += entry.ms();
  }
  return ms;
}

double most_gain_without_blocking(const Loss& loss) {
  const TimeShares& shares = loss.use->shares;
  const double not_busy_ms = std::max(shares.total_ms() - shares.busy_ms, loss.sum.ms());
  return std::min(
             loss.sum.idle_ms + std::max(loss.sum.gpu_ms, loss.sum.host_ms) + knock_on_ms(loss),
             not_busy_ms) +
         loss.use->short_work_ms * loss.sum.ms() / not_busy_ms;
}

TimeLost time_lost(const TimeUse& use, double lost_ms, double most_gain_ms) {
  // The shares are estimates, so the bound is the next multiple of 5% that leaves some room.
  constexpr double room = 0.02;
  const double bound =
      std::ceil((use.shares.share_of(std::max(most_gain_ms, lost_ms)) + room) * 20) / 20;
  return {use.shares.share_of(lost_ms), use.per_step(lost_ms), use.steps->mean_ms,
          std::min(bound, 1.0)};
}

Candidate& report_slow(ProcessScope& scope, Finding finding) {
  constexpr double ranks = 1e6;
  const double share = std::clamp(finding.find<TimeLost>()->share, 0.0, 1.0);
  finding.severity = Severity::warning;
  if (std::ranges::any_of(scope.run.under_load, &GpuUnderLoad::is_shared))
    finding.confidence = Confidence::likely;
  return scope.report(
      std::move(finding),
      {Clock::end, end_of_run.value + static_cast<std::uint64_t>((1 - share) * ranks)});
}

Candidate& report_loss(ProcessScope& scope, const Loss& loss, std::string summary,
                       double most_gain_ms, Situation situation) {
  constexpr std::size_t most_lines = 3;
  constexpr double least_listed_share = 0.03;
  const TimeUse& use = *loss.use;
  Finding finding{.summary = std::move(summary),
                  .facts = {time_lost(use, loss.sum.ms(), most_gain_ms)},
                  .location = location_of(Role::wait, loss.largest().site)};
  std::vector<Fact> lines;
  for (const TimeEntry* entry : loss.entries) {
    const double share = use.shares.share_of(entry->ms());
    if (lines.size() == most_lines || share < least_listed_share || !entry->site.is_known())
      continue;
    lines.emplace_back(Remark{lines.empty() ? "of that" : "and",
                              fmt::format("{} at {}, which {}", format_share(share),
                                          describe(entry->site.frame()), entry->what)});
    if (entry != &loss.largest()) add_related(finding, location_of(Role::wait, entry->site));
  }
  if (lines.size() > 1) finding.facts.insert(finding.facts.end(), lines.begin(), lines.end());
  situation.add(scope.situation());
  for (const FixedWord& word : use.frameworks) situation.add(word);
  situation.add(loss.largest().kind);
  if (loss.largest().activity == spent_on::pageable_copy) situation.add("pageable");
  finding.fix = find_remedy(scope.cause(), situation).value_or("");
  return report_slow(scope, std::move(finding));
}

ProcessScope* busiest_process(MachineScope& machine) {
  const auto work_ms = [](const ProcessScope& scope) {
    const TimeUse* use = judged_time(scope.process);
    return use != nullptr ? use->shares.busy_ms + use->shares.copying_ms : -1;
  };
  const auto busiest = std::ranges::max_element(machine.processes, {}, work_ms);
  return busiest != machine.processes.end() && judged_time(busiest->process) != nullptr ? &*busiest
                                                                                        : nullptr;
}

}  // namespace gpudoctor::diagnosis
