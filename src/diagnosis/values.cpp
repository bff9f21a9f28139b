#include "diagnosis/values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/refusal.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {

std::vector<const Comparison*> open_mismatches(const ProcessScope& scope) {
  // Observations belong to the run, so they are judged once, with its first process.
  if (&scope.process != &scope.run.processes.front()) return {};
  if (std::ranges::any_of(scope.process.failures, is_refused_launch)) return {};
  std::vector<const Comparison*> open;
  for (const Comparison& comparison : scope.run.observations.comparisons) {
    if (comparison.mismatches > 0 && scope.is_open(comparison)) open.push_back(&comparison);
  }
  return open;
}

std::vector<Clue> mismatch_clues(const Comparison& comparison) {
  if (!comparison.has_reference && !comparison.samples.empty()) {
    return {{"unwritten",
             fmt::format("{} of {} elements, the first at index {}",
                         format_count(comparison.mismatches), format_count(comparison.elements),
                         format_count(comparison.samples.front().index))}};
  }
  auto counts = fmt::format("{} of {} elements of '{}' differ from the reference",
                            format_count(comparison.mismatches), format_count(comparison.elements),
                            comparison.buffer);
  if (comparison.unchanged > 0)
    counts += fmt::format("; {} are unchanged", format_count(*comparison.unchanged));
  std::vector<Clue> clues{{"wrong", counts}};
  if (!comparison.samples.empty()) {
    const ValueSample& first = comparison.samples.front();
    clues.push_back(
        {"first", fmt::format("element {} is {}, and should be {}", format_count(first.index),
                              first.actual ? fmt::format("{}", *first.actual)
                              : comparison.unchanged == comparison.mismatches ? "unwritten"
                                                                              : "not finite",
                              first.expected)});
  }
  return clues;
}

const Launch* only_kernel(const Process& process) {
  return process.kernels.size() == 1 ? &process.kernels.front().last : nullptr;
}

}  // namespace gpudoctor::diagnosis
