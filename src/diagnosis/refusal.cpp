#include "diagnosis/refusal.hpp"

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/setup.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// A log names no device, but no GPU so far takes more than this.
constexpr DeviceLimits widest_limits{.max_grid = {2147483647, 65535, 65535},
                                     .max_block = {1024, 1024, 64},
                                     .max_threads_per_block = 1024,
                                     .shared_bytes_per_block = 48 * kib,
                                     .shared_bytes_per_block_opt_in = 227 * kib,
                                     .registers_per_block = 65536};

bool has_launch_code(const Failure& failure) {
  return has_code(failure, {code::invalid_configuration, code::launch_out_of_resources,
                            code::cooperative_launch_too_large, code::invalid_cluster_size});
}

}  // namespace

bool is_refused_launch(const Failure& failure) {
  const bool at_a_launch =
      failure.launch || (failure.quote && failure.call.find("LaunchKernel") != std::string::npos);
  return has_launch_code(failure) || (at_a_launch && has_code(failure, {code::invalid_value}));
}

void check_refused_launches(ProcessScope& scope, const LimitCheck& check) {
  for (const Failure* failure : scope.failures(is_refused_launch)) {
    const Device* device = failure->launch ? scope.device(failure->launch->device) : nullptr;
    if (failure->by_profile && scope.run.profile) device = &*scope.run.profile;
    if (device == nullptr && !(failure->launch && failure->quote)) continue;
    if (auto finding = check(*failure->launch, device ? device->limits : widest_limits)) {
      report_refusal(scope, *failure, std::move(*finding));
    }
  }
}

void report_stated_limit(ProcessScope& scope, std::string_view what, std::string_view fix) {
  if (!scope.reads_text()) return;
  const std::string summary = "a launch was refused: its " + std::string(what) + " is too large";
  if (!report_events(scope, {{EventKind::launch_limit_exceeded, {summary, fix}, what}})) return;
  scope.explain([](const Failure& failure) {
    return has_code(failure, {code::invalid_value, code::invalid_configuration});
  });
}

void report_refusal(ProcessScope& scope, const Failure& failure, Finding finding) {
  std::vector<Clue> clues;
  if (failure.launch) {
    finding.kernel = failure.launch->kernel;
    clues.push_back(clue(*failure.launch));
  }
  clues.push_back(clue(failure));
  if (failure.by_profile && scope.run.profile) {
    clues.push_back(
        {"profile", "gpudoctor refused it, as a " + scope.run.profile->name + " would"});
    if (failure.code == code::launch_out_of_resources) {
      finding.confidence = Confidence::likely;
      clues.push_back({"unsettled", "built for that card, the kernel may need fewer registers"});
    }
  }
  if (!failure.driver_message.empty()) clues.push_back({"driver", failure.driver_message});
  finding.evidence.insert(finding.evidence.begin(), clues.begin(), clues.end());
  if (scope.program_succeeded()) {
    finding.evidence.push_back({"silent",
                                "the kernel never ran, yet the program exited with 0; "
                                "only cudaGetLastError after a launch shows this"});
  }
  finding.location = failure.site;
  scope.explain(failure);
  // The program's own message about the same refusal.
  if (!failure.quote) {
    scope.explain([](const Failure& other) {
      return other.quote && (has_launch_code(other) || has_code(other, {code::invalid_value}));
    });
  }
  scope.report(std::move(finding), failure.order);
}

std::optional<std::size_t> axis_over_limit(const Dim3& shape, const Dim3& limit) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape.at(axis) > limit.at(axis)) return axis;
  }
  return {};
}

}  // namespace gpudoctor::diagnosis
