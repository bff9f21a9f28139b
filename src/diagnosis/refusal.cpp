#include "diagnosis/refusal.hpp"

#include "diagnosis/conclusions.hpp"
#include "diagnosis/facts.hpp"
#include "model/error_codes.hpp"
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

void report_stated_limit(ProcessScope& scope, EventKind kind, std::string_view what) {
  if (!scope.reads_log()) return;
  const std::string summary = "a launch was refused: its " + std::string(what) + " is too large";
  if (!report_events(scope, {{kind, {summary}}})) return;
  scope.claim([](const Failure& failure) {
    return has_code(failure, {code::invalid_value, code::invalid_configuration});
  });
}

void report_refusal(ProcessScope& scope, const Failure& failure, Finding finding) {
  std::vector<Fact> facts;
  if (failure.launch) {
    finding.kernel = failure.launch->kernel;
    facts.emplace_back(fact_of(*failure.launch));
  }
  facts.push_back(fact_of(failure));
  if (failure.by_profile && scope.run.profile) {
    facts.emplace_back(
        Remark{"profile", "gpudoctor refused it, as a " + scope.run.profile->name + " would"});
    if (failure.code == code::launch_out_of_resources) {
      finding.confidence = Confidence::likely;
      facts.emplace_back(
          Remark{"unsettled", "built for that card, the kernel may need fewer registers"});
    }
  }
  if (!failure.driver_message.empty()) facts.emplace_back(DriverMessage{failure.driver_message});
  finding.facts.insert(finding.facts.begin(), facts.begin(), facts.end());
  if (scope.run.succeeded()) {
    finding.facts.emplace_back(Remark{"silent",
                                      "the kernel never ran, yet the program exited with 0; "
                                      "only cudaGetLastError after a launch shows this"});
  }
  finding.location = location_of(failure);
  scope.claim(failure);
  // The program's own message about the same refusal.
  if (!failure.quote) {
    scope.claim([](const Failure& other) {
      return other.quote && (has_launch_code(other) || has_code(other, {code::invalid_value}));
    });
  }
  scope.report(std::move(finding), failure.time);
}

std::optional<std::size_t> axis_over_limit(const Dim3& shape, const Dim3& limit) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape.at(axis) > limit.at(axis)) return axis;
  }
  return {};
}

}  // namespace gpudoctor::diagnosis
