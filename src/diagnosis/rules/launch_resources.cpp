#include <fmt/format.h>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/refusal.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr const char* fix =
    "Use a smaller block, or cap the kernel's registers with __launch_bounds__ or "
    "-maxrregcount. A debug build (-G) needs more registers.";

std::optional<Finding> check(const Launch& launch, const DeviceLimits& limits) {
  const std::uint64_t threads = volume(launch.block);
  if (!launch.resources || threads <= launch.resources->max_threads_per_block) return {};
  const KernelResources& kernel = *launch.resources;
  const std::uint64_t registers = kernel.registers_per_thread * threads;
  Finding finding{.evidence = {{"legal", fmt::format("at most {} threads a block for this kernel",
                                                     kernel.max_threads_per_block)}},
                  .fix = fix};
  if (registers > limits.registers_per_block) {
    finding.summary =
        fmt::format("{} was refused: {} threads of {} registers need {}, and the limit is {}",
                    short_name(launch), threads, kernel.registers_per_thread, registers,
                    limits.registers_per_block);
  } else {
    finding.summary = fmt::format(
        "{} was refused: a block has {} threads, and its registers or __launch_bounds__ allow {}",
        short_name(launch), threads, kernel.max_threads_per_block);
  }
  return finding;
}

}  // namespace

void launch_resources(ProcessScope& scope) {
  report_events(scope, {{EventKind::launch_limit_exceeded,
                         {"a kernel did not compile: it needs more registers than it may have",
                          "Raise -maxrregcount or loosen __launch_bounds__. At 255 registers, "
                          "give each thread less to hold: smaller tiles, or more warps."},
                         "registers"}});
  check_refused_launches(scope, check);
  while (const Failure* failure = scope.failure({code::launch_out_of_resources})) {
    report_refusal(scope, *failure,
                   {.confidence = Confidence::likely,
                    .summary = "a launch was refused: its block needs more registers than the "
                               "device has, or its arguments do not match the kernel",
                    .fix = fix});
  }
}

}  // namespace gpudoctor::diagnosis
