#include "diagnosis/check_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "diagnosis/causes.hpp"
#include "diagnosis/sanitizer_errors.hpp"
#include "model/report.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::uint64_t usual_launch_count = 200;
constexpr std::uint64_t largest_launch_count = 10'000;

bool selects(const CheckPlan& plan, const KernelUse& kernel) {
  return plan.kernels.empty() || std::ranges::count(plan.kernels, kernel.symbol) != 0;
}

/// At most this many of the plan's launches come before the kernel's first.
std::uint64_t launches_before(const KernelUse& kernel, const Process& process,
                              const CheckPlan& plan) {
  std::uint64_t count = 0;
  for (const KernelUse& earlier : process.kernel_uses) {
    if (&earlier == &kernel) break;
    if (selects(plan, earlier)) count += earlier.launches;
  }
  return kernel.first != 0 ? std::min(count, kernel.first - 1) : count;
}

std::vector<CheckPlan> plans_of(std::span<const Evidence> runs, std::string_view name) {
  std::vector<CheckPlan> plans;
  for (const Evidence& run : runs) {
    std::ranges::copy_if(run.checks, std::back_inserter(plans),
                         [&](const CheckPlan& plan) { return plan.checker == name; });
  }
  return plans;
}

bool has_only_library_kernels(const Evidence& run) {
  return !has_only_unlisted_kernels(run) &&
         std::ranges::all_of(run.processes, [](const Process& process) {
           return std::ranges::all_of(process.kernel_uses, &KernelUse::built_in);
         });
}

/// The sanitizer names a device function, or a kernel that the recorder did not see launched.
bool has_error_in_unknown_kernel(const Process& process) {
  return std::ranges::any_of(process.events, [&](const Event& event) {
    const auto* error = std::get_if<KernelError>(&event.data);
    return error != nullptr && !error->kernel.empty() &&
           std::ranges::none_of(process.sampled_launches, [&](const Launch& launch) {
             return names_kernel_of(*error, launch);
           });
  });
}

/// The last run's plan again, if only a stack can tell whose an error is.
std::optional<CheckPlan> pass_with_stacks(const Evidence& last) {
  if (last.checks.empty() || last.checks.front().device_stacks ||
      std::ranges::none_of(last.processes, has_error_in_unknown_kernel))
    return {};
  CheckPlan plan = last.checks.front();
  plan.device_stacks = true;
  return plan;
}

/// The sanitizer counts the launches of all selected kernels together. So a kernel that comes after
/// a long loop needs a pass that leaves the loop's kernels out.
std::optional<CheckPlan> next_pass(std::span<const Evidence> runs, std::string_view tool) {
  constexpr std::uint64_t cheaper_than_a_pass = 1000;
  constexpr std::uint64_t spare_launches = 50;
  // initcheck must see every write before a read, so it can leave no kernel out.
  const bool can_select = tool != checker::initcheck;
  const std::size_t most_passes = can_select ? 3 : 1;
  const std::size_t passes = plans_of(runs, tool).size();
  const auto& processes = runs.front().processes;
  const bool only_unlisted = has_only_unlisted_kernels(runs.front());
  CheckPlan plan{.checker = tool, .kernels = unchecked_kernels(runs, tool)};
  if (passes >= most_passes || (plan.kernels.empty() && (!only_unlisted || passes != 0))) return {};
  if (!can_select || (tool == checker::memcheck && passes == 0)) plan.kernels.clear();
  // A kernel runs on after an unset read, and a stack for each can stall initcheck for minutes.
  // Only the user's own kernels have lines to find in them.
  plan.device_stacks = tool != checker::initcheck || !has_only_library_kernels(runs.front());
  std::uint64_t needed = usual_launch_count;
  for (const Process& process : processes) {
    for (const KernelUse& kernel : process.kernel_uses) {
      if (selects(plan, kernel))
        needed = std::max(needed, launches_before(kernel, process, plan) + spare_launches);
    }
  }
  // Only where initcheck sees every write can it judge the copies too.
  const bool has_graphs = only_unlisted || std::ranges::any_of(processes, [](const Process& each) {
                            return std::ranges::count(each.kernel_uses, 0U, &KernelUse::first) != 0;
                          });
  if (!can_select && !has_graphs &&
      launches_in(runs.front()) <= std::min(needed, largest_launch_count))
    return plan;
  const bool has_later_pass = passes + 1 < most_passes;
  plan.launches = needed > cheaper_than_a_pass && has_later_pass
                      ? usual_launch_count
                      : std::min(needed, largest_launch_count);
  return plan;
}

/// A guard page shows a fault, but neither its line in the kernel nor its buffer.
std::optional<CheckPlan> memcheck_for(const Finding& fault, std::span<const Evidence> runs) {
  const bool lacks_line = (fault.id == out_of_bounds.id || fault.id == illegal_address.id) &&
                          fault.find<DumpedFault>() == nullptr;
  if (!lacks_line || !runs.front().questions->has_sanitizer ||
      !plans_of(runs, checker::memcheck).empty())
    return {};
  CheckPlan plan{.checker = checker::memcheck};
  for (const Process& process : runs.front().processes) {
    for (const KernelUse& kernel : process.kernel_uses) {
      const std::string name = demangle(kernel.symbol);
      if (name == fault.kernel || std::ranges::count(fault.suspects, name) != 0)
        plan.kernels.push_back(kernel.symbol);
    }
  }
  if (plan.kernels.empty()) plan.launches = largest_launch_count;
  return plan;
}

std::optional<CheckPlan> values_rerun(std::span<const Evidence> runs) {
  const Evidence& first = runs.front();
  if (!plans_of(runs.subspan(1), checker::finite_values).empty()) return {};
  CheckPlan plan{.checker = checker::finite_values};
  bool was_seen = first.output_bytes.has_value();
  bool needs_rerun = false;
  for (const Process& process : first.processes) {
    // Only the output tells whether the program expected a NaN that it read.
    if (process.non_finite && (process.non_finite->reached != "read" || first.output_bytes))
      return {};
    for (const FrameworkCheck& check : process.framework_checks)
      (check.framework == "JAX" ? needs_rerun : was_seen) = true;
    needs_rerun = needs_rerun || process.non_finite;
    plan.printed_nan = plan.printed_nan || printed_non_finite(process);
  }
  if (has_checker(first.checks, checker::finite_values) && was_seen && !needs_rerun) return {};
  return plan;
}

}  // namespace

std::vector<std::string_view> checkers_for(const Questions& questions) {
  std::vector<std::string_view> names;
  if (questions.nan) names.push_back(checker::finite_values);
  if (!questions.wrong) return names;
  names.insert(names.end(), {checker::guard_pages, checker::stream_order});
  names.insert(names.end(), checker::sanitizer_tools.begin(), checker::sanitizer_tools.end());
  return names;
}

bool is_found_by(const Cause& cause, std::string_view checker) {
  const auto is_any_of = [&](const auto&... causes) { return ((&cause == &causes) || ...); };
  if (checker == checker::finite_values) return is_any_of(non_finite);
  if (checker == checker::stream_order) return is_any_of(stream_race);
  if (checker == checker::initcheck) return is_any_of(uninitialised_read);
  if (checker == checker::racecheck || checker == checker::synccheck) return is_any_of(data_race);
  // A guard page moves a buffer, and may itself leave it misaligned.
  return is_any_of(out_of_bounds, use_after_free, illegal_address) ||
         (checker == checker::memcheck && is_any_of(misaligned_address));
}

bool ends_search(const Finding& finding) {
  return finding.severity == Severity::error && !finding.ignored && finding.id != non_finite.id;
}

std::string why_no_rerun(std::span<const Evidence> runs) {
  const Evidence& first = runs.front();
  const Questions& questions = *first.questions;
  if (!first.exit) return "the program had not ended";
  if (!first.not_examined.empty()) return "the first run could not be examined";
  if (std::ranges::any_of(runs, [](const Evidence& run) {
        const int signal = run.exit && !run.was_stopped() ? run.exit->signal.value_or(0) : 0;
        return run.interrupted || signal == SIGINT || signal == SIGTERM || signal == SIGKILL;
      }))
    return "a run was interrupted";
  if (questions.is_rank)
    return "one rank cannot be run again alone; put `gpudoctor watch` before the launcher";
  if (questions.most_runs && runs.size() >= *questions.most_runs)
    return fmt::format("--runs {} allows no further run", *questions.most_runs);
  if (questions.read_input)
    return "the program read its standard input, which a rerun would lack; use sh -c 'PROGRAM < "
           "FILE'";
  return "";
}

bool skips_libraries(std::string_view tool) {
  return tool == checker::racecheck || tool == checker::synccheck;
}

std::vector<std::string> unchecked_kernels(std::span<const Evidence> runs, std::string_view tool) {
  const bool own_only = skips_libraries(tool);
  const std::vector<CheckPlan> plans = plans_of(runs, tool);
  std::set<std::string> symbols;
  for (const Process& process : runs.front().processes) {
    for (const KernelUse& kernel : process.kernel_uses) {
      const auto reaches = [&](const CheckPlan& plan) {
        return selects(plan, kernel) &&
               (plan.launches == 0 || launches_before(kernel, process, plan) < plan.launches);
      };
      if (!(own_only && kernel.built_in) && std::ranges::none_of(plans, reaches))
        symbols.insert(kernel.symbol);
    }
  }
  return {symbols.begin(), symbols.end()};
}

std::uint64_t launches_in(const Evidence& run) {
  std::uint64_t count = 0;
  for (const Process& process : run.processes) count += process.launches;
  return count;
}

bool has_only_unlisted_kernels(const Evidence& run) {
  return launches_in(run) != 0 && std::ranges::all_of(run.processes, [](const Process& each) {
           return each.kernel_uses.empty();
         });
}

std::uint64_t operations_in(const Evidence& run, std::string_view name) {
  std::uint64_t count = 0;
  for (const Process& process : run.processes) {
    for (const FrameworkCheck& check : process.framework_checks)
      count += check.checker == name ? check.operations : 0;
  }
  return count;
}

std::optional<CheckPlan> next_check(std::span<const Evidence> runs, std::vector<Finding> findings) {
  const Questions& questions = *runs.front().questions;
  if (!why_no_rerun(runs).empty()) return {};
  Gate{.ignored = questions.ignored}.mark_ignored(findings);
  if (const auto cause = std::ranges::find_if(findings, ends_search); cause != findings.end()) {
    // NaN often ends in an assertion.
    if (questions.nan && cause->id == device_assert.id) return values_rerun(runs);
    return questions.wrong ? memcheck_for(*cause, runs) : std::nullopt;
  }
  if (auto plan = pass_with_stacks(runs.back())) return plan;
  for (const std::string_view name : checkers_for(questions)) {
    std::optional<CheckPlan> plan = CheckPlan{.checker = name};
    if (name == checker::finite_values) {
      plan = values_rerun(runs);
    } else if (plan->uses_sanitizer()) {
      plan = questions.has_sanitizer ? next_pass(runs, name) : std::nullopt;
    } else if (!plans_of(runs, name).empty()) {
      plan.reset();
    }
    if (plan) return plan;
  }
  return {};
}

}  // namespace gpudoctor::diagnosis
