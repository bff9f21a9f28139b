#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/refusal.hpp"
#include "diagnosis/rules.hpp"

namespace gpudoctor::diagnosis {
namespace {

void report_the_runtimes_refusal(ProcessScope& scope, const Event& event) {
  scope.explain(event);
  // A program that was killed, or still runs, may not have got that far.
  if (!scope.run.exit || !scope.run.exit->code) return;
  const std::string kernel = detail(event, "kernel");
  Site site{.file = detail(event, "file"),
            .function = detail(event, "function"),
            .module = detail(event, "module")};
  if (!site.file.empty()) site.line = static_cast<int>(number_detail(event, "line"));
  Finding finding{
      .confidence = Confidence::likely,
      .summary =
          short_name({.kernel = kernel}) + " never ran: the CUDA runtime refused its grid or block",
      .evidence = {clue(event),
                   {"unsettled", "before CUDA 13, the figures do not reach the driver"}},
      .fix =
          "Look for a grid of 0, a grid y or z over 65535, or a block over 1024 threads, and call "
          "cudaGetLastError after each launch.",
      .kernel = kernel,
      .location = site};
  for (const Failure* said : scope.failures(
           [](const Failure& failure) { return failure.quote && is_refused_launch(failure); })) {
    finding.evidence.push_back(clue(*said));
    scope.explain(*said);
  }
  scope.report(std::move(finding), event.order);
}

}  // namespace

void launch_config(ProcessScope& scope) {
  for (const Event* event : scope.events(EventKind::launch_never_made))
    report_the_runtimes_refusal(scope, *event);
  while (const Failure* failure = scope.failure(is_refused_launch)) {
    Finding finding{
        .summary = "a launch was refused for its configuration",
        .fix = "Look for a grid of 0, a grid y or z over 65535, or a block over 1024 threads."};
    if (!failure->quote || !scope.process.recorded)
      finding.fix += " `gpudoctor watch` shows the launch and the limit it broke.";
    if (failure->code == code::cooperative_launch_too_large) {
      finding.summary = "a cooperative launch has more blocks than the device can run at once";
      finding.fix =
          "Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor times the number of "
          "multiprocessors.";
    } else if (failure->launch && !failure->quote) {
      finding.fix =
          "Its grid, block and shared memory are within the limits: check its arguments, cluster "
          "size and launch attributes.";
    }
    report_refusal(scope, *failure, std::move(finding));
  }
}

}  // namespace gpudoctor::diagnosis
