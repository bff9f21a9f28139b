#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/recording.hpp"
#include "scenario/kernel_compiler.hpp"
#include "scenario/request.hpp"
#include "single_kernel/task.hpp"

// Planning finds the mistakes in a scenario and in the options, so that none shows halfway through.

namespace gpudoctor::scenario {

/// A single kernel with all its sizes worked out.
struct SingleKernelLaunch {
  std::shared_ptr<const BuiltKernel> kernel;
  single_kernel::LaunchTask task;
  bool guessed = false;
};

/// Another variant's launch, whose buffer of the same name is what `buffer` should hold.
struct Reference {
  std::string variant;
  std::string buffer;
  SingleKernelLaunch launch;
};

/// One run of one program.
struct Point {
  Values values;
  Values swept;
  std::vector<std::string> command;
  std::optional<SingleKernelLaunch> single_kernel;
  std::vector<Reference> references;
};

struct PlannedVariant {
  VariantPlan plan;
  bool guard = false;
  std::string free_memory;  ///< an expression
  double deadline_ms = 0;
  Repetition repetition;
  std::vector<Point> points;
};

struct Plan {
  const Scenario* scenario = nullptr;
  std::vector<std::string> calibrate;  ///< empty where no budget needs it
  std::vector<PlannedVariant> variants;
};

/// Refuses a parameter or a variant that none of the scenarios has.
void check_names(std::span<const Scenario> scenarios, const Request& request);

/// Compiles single kernels for the device; with none, only to find mistakes. Leaves out the
/// scenarios that have none of the wanted variants. Throws UsageError.
std::vector<Plan> make_plans(std::span<const Scenario> scenarios, const Request& request,
                             const Device* device);

}  // namespace gpudoctor::scenario
