#include "scenario/run_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "diagnosis/codes.hpp"
#include "model/text.hpp"
#include "model/units.hpp"
#include "model/usage_error.hpp"
#include "runner/run.hpp"
#include "scenario/overrun_search.hpp"
#include "scenario/sites.hpp"
#include "supervisor/caveats.hpp"
#include "supervisor/installation.hpp"
#include "supervisor/memory_file.hpp"

namespace gpudoctor::scenario {
namespace {

namespace code = diagnosis::code;
using supervisor::MemoryFile;

/// Enough for any access that a kernel can make.
constexpr std::uint64_t safe_alignment = 16;
/// What cudaMalloc promises.
constexpr std::uint64_t promised_alignment = 256;
/// The guard page follows the last element at once.
constexpr std::uint64_t tight_alignment = 1;
constexpr std::uint64_t ample_bytes = 4 * gib;
constexpr double calibration_deadline_ms = 120'000;
constexpr std::size_t most_reruns = 8;

/// What the first context and the rest of a start-up took.
std::optional<Values> costs_in(const Evidence& run) {
  if (!run.exit->succeeded() || run.processes.empty()) return {};
  const MemoryUse& memory = run.processes.front().memory;
  if (!memory.free_at_first_context_bytes) return {};
  const auto after_context = static_cast<double>(*memory.free_at_first_context_bytes);
  return Values{{"context_bytes", static_cast<double>(run.budget->bytes) - after_context},
                {"library_bytes", after_context - static_cast<double>(*memory.free_min_bytes)}};
}

/// The buffers that a faulting kernel may have overrun.
std::set<std::uint64_t> guarded_arguments(const Evidence& run) {
  std::set<std::uint64_t> allocations;
  for (const Process& process : run.processes) {
    for (const Launch& suspect : process.suspects) {
      for (const BufferArgument& buffer : suspect.buffers) {
        if (buffer.guarded && !buffer.freed && allocations.size() < most_reruns)
          allocations.insert(buffer.allocation);
      }
    }
  }
  return allocations;
}

bool failed_with(const Evidence& run, int wanted) {
  return !run.processes.empty() &&
         std::ranges::count(run.processes.front().failures, wanted, &Failure::code) > 0;
}

bool has_alignment_padding(const Evidence& run) {
  return !run.processes.empty() && run.processes.front().guard &&
         run.processes.front().guard->with_padding > 0;
}

/// The runs of one variant.
class Series {
 public:
  Series(const Scenario& scenario, runner::TargetDevice& target, const Progress& progress,
         double deadline_ms)
      : scenario_(scenario), target_(target), progress_(progress), deadline_ms_(deadline_ms) {}

  VariantRecord run(const PlannedVariant& variant, const Values& costs,
                    const std::function<void(const VariantRecord&)>& after_each_point) {
    record_ = {variant.plan};
    if (!variant.plan.skipped.empty()) return record_;
    for (const Point& point : variant.points) {
      std::string label = variant.plan.name;
      for (const auto& [name, value] : point.swept) label += fmt::format(", {}={}", name, value);
      Values names = costs;
      names.insert(point.values.begin(), point.values.end());
      std::optional<std::uint64_t> free_bytes;
      if (!variant.free_memory.empty())
        free_bytes =
            static_cast<std::uint64_t>(expression::evaluate_size(variant.free_memory, names));
      begin(label, free_bytes);
      const std::size_t first = record_.runs.size();
      const std::uint64_t alignment = variant.guard ? safe_alignment : 0;
      point.single_kernel ? run_kernel(point, alignment) : run_command(point, alignment);
      for (Evidence& run : std::span(record_.runs).subspan(first)) run.swept = point.swept;
      after_each_point(record_);
    }
    return std::move(record_);
  }

  [[nodiscard]] const std::string& last_output() const { return last_output_; }

  void begin(const std::string& label, std::optional<std::uint64_t> free_bytes) {
    label_ = scenario_.name + ": " + label;
    free_bytes_ = free_bytes;
  }

  Evidence run_once(supervisor::RunOptions options) {
    progress_(label_);
    options.folder = scenario_.folder;
    options.deadline_ms = deadline_ms_;
    target_.prepare(options, free_bytes_);
    runner::Run run(std::move(options));
    while (run.wait() != supervisor::Wakeup::ended) progress_(label_);
    Evidence evidence = run.evidence();
    last_output_ =
        printable(run.last_output().substr(0, run.last_output().find_last_not_of('\n') + 1));
    if (evidence.exit->code == single_kernel::exit_mistake && !evidence.not_examined.empty())
      refuse();
    // The probe knows more of the device than the recorder does.
    if (!evidence.devices.empty()) {
      evidence.devices = target_.machine().devices;
      evidence.devices.front().index = 0;
    }
    return evidence;
  }

 private:
  [[noreturn]] void refuse() const { throw UsageError(printable(label_) + ": " + last_output_); }

  void skip(Evidence& run, const std::string& why) {
    run.not_examined = why;
    if (record_.plan.skipped.empty()) record_.plan.skipped = why;
  }

  /// Its output is not shown, and may be all that says why it failed.
  void quote_last_output(Evidence& run) const {
    const bool explained = std::ranges::any_of(
        run.processes, [](const Process& process) { return !process.failures.empty(); });
    if (run.exit->succeeded() || explained) return;
    const std::string words = last_output_.empty() ? "" : ", after printing: " + last_output_;
    if (run.processes.empty()) {
      run.not_examined =
          (run.exit->deadline_passed ? "it was stopped at its deadline before it used CUDA"
                                     : "it failed before it used CUDA") +
          words;
    } else if (!words.empty()) {
      run.processes.front().caveats.push_back("It failed" + words);
    }
  }

  void run_command(const Point& point, std::uint64_t alignment) {
    const auto run_padded = [&](std::optional<std::uint64_t> allocation) -> Evidence& {
      return record_.runs.emplace_back(run_once({.command = point.command,
                                                 .guard_alignment = alignment,
                                                 .padded_allocation = allocation}));
    };
    Evidence& run = run_padded({});
    quote_last_output(run);
    // No driver call gives a fault's address, so each buffer in turn gets room until it goes.
    for (const std::uint64_t allocation : guarded_arguments(run)) {
      if (run_padded(allocation).exit->succeeded()) break;
    }
  }

  Evidence launch(SingleKernelLaunch single, std::uint64_t alignment) {
    const MemoryFile image(single.kernel->image);
    single.task.image_file = image.path();
    const MemoryFile task(dump_json(single.task));
    Evidence run = run_once({.command = {supervisor::Installation::of_this_program().kernel_host(),
                                         "launch", task.path()},
                             .guard_alignment = alignment});
    if (run.exit->code == single_kernel::exit_mistake) refuse();
    if (run.exit->code == single_kernel::exit_cannot_run) skip(run, last_output_);
    point_at_users_files(run, single.kernel->site, {.file = scenario_.shown_file});
    // Each buffer is also looked at with no slack behind it.
    for (Process& process : run.processes)
      std::erase(process.caveats, supervisor::padding_caveat(alignment));
    return run;
  }

  /// Empty, or why it cannot serve.
  std::string save_reference(Reference reference, const std::string& file) {
    for (single_kernel::Argument& argument : reference.launch.task.arguments) {
      argument.check.reset();
      if (argument.name == reference.buffer) argument.save_to = file;
    }
    const Evidence run = launch(reference.launch, 0);
    if (!run.exit->succeeded()) return "did not run to its end: " + last_output_;
    const bool has_gaps =
        std::ranges::any_of(run.observations.comparisons, [&](const Comparison& comparison) {
          return comparison.buffer == reference.buffer && comparison.mismatches > 0;
        });
    return has_gaps ? fmt::format("left elements of '{}' unwritten", reference.buffer) : "";
  }

  void run_kernel(const Point& point, std::uint64_t alignment) {
    SingleKernelLaunch single = *point.single_kernel;
    const std::vector<MemoryFile> saved(point.references.size());
    for (std::size_t i = 0; i < saved.size(); ++i) {
      const Reference& reference = point.references[i];
      if (const std::string flaw = save_reference(reference, saved[i].path()); !flaw.empty())
        return skip(record_.runs.emplace_back(),
                    fmt::format("its reference, {}, {}", reference.variant, flaw));
      std::ranges::find(single.task.arguments, reference.buffer, &single_kernel::Argument::name)
          ->check = {.raw_file = saved[i].path()};
    }
    Evidence run = launch(single, alignment);
    if (alignment != 0 && failed_with(run, code::misaligned_address))
      run = launch(single, promised_alignment);
    single.task.launch_only = true;
    // A read of the bytes that align a buffer leaves no trace, unless there are none.
    if (run.exit->succeeded() && has_alignment_padding(run)) {
      if (Evidence tight = launch(single, tight_alignment);
          failed_with(tight, code::illegal_address))
        run = std::move(tight);
    }
    const bool overran = alignment != 0 && failed_with(run, code::illegal_address);
    record_.runs.push_back(std::move(run));
    // A sweep is reported by its first failure.
    if (overran && !std::exchange(searched_, true))
      search_for_overruns(single.task, [&](const Extras& extras) { return rerun(single, extras); });
  }

  Rerun rerun(SingleKernelLaunch single, const Extras& extras) {
    for (single_kernel::Argument& argument : single.task.arguments) {
      if (extras.contains(argument.name)) argument.extra = extras.at(argument.name);
    }
    free_bytes_.reset();
    Evidence& run = record_.runs.emplace_back(launch(std::move(single), tight_alignment));
    run.extra_elements = extras;
    if (run.exit->succeeded()) return Rerun::clean;
    if (failed_with(run, code::illegal_address)) return Rerun::overran;
    return failed_with(run, code::misaligned_address) ? Rerun::misaligned : Rerun::unclear;
  }

  const Scenario& scenario_;
  runner::TargetDevice& target_;
  const Progress& progress_;
  double deadline_ms_;
  VariantRecord record_;
  std::string label_;
  std::optional<std::uint64_t> free_bytes_;
  std::string last_output_;
  bool searched_ = false;
};

}  // namespace

ScenarioRecord run_plan(const Plan& plan, runner::TargetDevice& target, const Progress& progress,
                        const Checkpoint& checkpoint) {
  const Scenario& scenario = *plan.scenario;
  ScenarioRecord record{scenario.name, scenario.summary, scenario.background};
  std::optional<Values> costs = Values{};
  Evidence calibration;
  std::string why_not;
  if (!plan.calibrate.empty()) {
    Series series(scenario, target, progress, calibration_deadline_ms);
    series.begin("measuring start-up costs", ample_bytes);
    calibration = series.run_once({.command = plan.calibrate});
    costs = costs_in(calibration);
    why_not = series.last_output();
  }
  const auto after_each_point = [&](const VariantRecord& unfinished) {
    checkpoint([&] {
      ScenarioRecord so_far = record;
      so_far.variants.push_back(unfinished);
      VariantPlan& stopped = so_far.variants.back().plan;
      stopped.skipped = "the run was stopped";
      if (!unfinished.runs.empty()) {
        for (const auto& [name, value] : unfinished.runs.back().swept)
          stopped.parameters[name] = value;
      }
      return so_far;
    });
  };
  for (const PlannedVariant& variant : plan.variants) {
    if (costs) {
      record.variants.push_back(Series(scenario, target, progress, variant.deadline_ms)
                                    .run(variant, *costs, after_each_point));
    } else {
      record.variants.push_back({variant.plan, {calibration}});
      record.variants.back().plan.skipped = "its start-up costs could not be measured: " + why_not;
    }
  }
  return record;
}

}  // namespace gpudoctor::scenario
