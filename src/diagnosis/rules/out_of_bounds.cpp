#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/fault.hpp"
#include "diagnosis/padding_results.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/weight.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr const char* fix =
    "Check the index against the buffer's length (if (i < n)), and the size of the "
    "allocation against the largest index, in bytes and not in elements.";

const BufferName* name_of(const ProcessScope& scope, const BufferArgument& buffer) {
  const auto& names = scope.run.observations.buffers;
  const auto found = std::ranges::find(names, buffer.address, &BufferName::address);
  return found != names.end() && found->element_bytes > 0 ? &*found : nullptr;
}

/// The allocation whose extra room made the fault go away, in a rerun at the same sweep point.
std::optional<std::uint64_t> cured_by_padding(const ProcessScope& scope) {
  for (const Evidence& rerun : scope.runs) {
    if (!rerun.padded_allocation || rerun.swept != scope.run.swept) continue;
    const bool faulted = std::ranges::any_of(rerun.processes, [](const Process& process) {
      return std::ranges::any_of(process.failures, is_sticky) || !process.overruns.empty();
    });
    if (!faulted && rerun.exit && rerun.exit->succeeded()) return rerun.padded_allocation;
  }
  return {};
}

bool report_shortfalls(ProcessScope& scope, const Failure& fault, const PaddingResults& padding,
                       const std::vector<const BufferArgument*>& candidates) {
  Finding finding{.fix = fix};
  std::vector<std::string> deeds;
  for (const BufferArgument* buffer : candidates) {
    const BufferName* named = name_of(scope, *buffer);
    const auto missing = named != nullptr ? padding.missing_from(named->name) : std::nullopt;
    if (!missing) continue;
    const std::uint64_t length = buffer->bytes / named->element_bytes;
    const auto range = [&](std::uint64_t base) {
      return missing->least == missing->most ? "" : format_count(base + missing->least) + " to ";
    };
    deeds.push_back(fmt::format("{}{} past the end of '{}'", range(0),
                                counted(missing->most, "element"), named->name));
    finding.evidence.push_back({"buffer", fmt::format("{} has {}, and the kernel needs {}{}",
                                                      describe(*buffer, scope.run.observations),
                                                      counted(length, "element"), range(length),
                                                      format_count(length + missing->most))});
  }
  if (deeds.empty()) return false;
  finding.evidence.push_back(
      {"shown by", "reruns with longer buffers, each ending at a guard page"});
  report_fault(scope, {&fault, nullptr, fmt::format("ran {}", fmt::join(deeds, ", and "))},
               std::move(finding));
  return true;
}

void report_guard_fault(ProcessScope& scope, const Failure& fault) {
  std::vector<const BufferArgument*> candidates;
  for (const Launch& suspect : scope.process.suspects) {
    for (const BufferArgument& buffer : suspect.buffers) {
      if (buffer.guarded) candidates.push_back(&buffer);
    }
  }
  const PaddingResults padding(scope);
  if (padding.did_not_help() || report_shortfalls(scope, fault, padding, candidates)) return;
  const auto cured = cured_by_padding(scope);
  const auto is_cured = [&](const BufferArgument* buffer) { return buffer->allocation == cured; };
  const bool settled = std::ranges::any_of(candidates, is_cured);
  if (settled) candidates = {*std::ranges::find_if(candidates, is_cured)};
  if (candidates.empty()) return;

  Finding finding{.confidence = settled ? Confidence::confirmed : Confidence::likely, .fix = fix};
  for (const BufferArgument* buffer : candidates) {
    finding.evidence.push_back({candidates.size() == 1 ? "buffer" : "candidate",
                                describe(*buffer, scope.run.observations)});
  }
  std::string deed = "went outside one of its buffers";
  if (settled) {
    deed = "ran past the end of " + describe(*candidates.front(), scope.run.observations);
    finding.evidence.push_back(
        {"shown by", "a rerun with room after that buffer alone, which did not fault"});
  } else {
    finding.evidence.push_back(
        {"unsettled", "the driver does not give the address; compute-sanitizer does"});
  }
  report_fault(scope, {&fault, nullptr, deed}, std::move(finding));
}

}  // namespace

void out_of_bounds(ProcessScope& scope) {
  if (const Event* event = scope.event(EventKind::access_out_of_bounds)) {
    Finding finding{.fix = fix};
    if (const std::string where = detail(*event, "where"); !where.empty()) {
      finding.evidence.push_back({"address", where});
    }
    report_fault(scope, {first_fault(scope), event, "went outside a buffer"}, std::move(finding));
    return;
  }
  const Failure* fault =
      scope.process.guard ? first_fault(scope, {code::illegal_address}) : nullptr;
  if (fault != nullptr) report_guard_fault(scope, *fault);
  for (const Overrun& overrun : scope.process.overruns) {
    std::string reach = counted(overrun.bytes_past_end, "byte");
    if (const BufferName* named = name_of(scope, overrun.buffer))
      reach = counted((overrun.bytes_past_end - 1) / named->element_bytes + 1, "element");
    report_fault(scope, {nullptr, nullptr, "wrote past the end of a buffer", &overrun.launch},
                 {.evidence = {{"buffer", describe(overrun.buffer, scope.run.observations)},
                               {"written", reach + " past its end"}},
                  .fix = fix});
  }
}

}  // namespace gpudoctor::diagnosis
