#include "diagnosis/sanitizer_errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "diagnosis/facts.hpp"
#include "model/describe.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {
namespace {

bool is_own_site(const Site& site) { return site.stack.front().owner == owner::user; }

bool names_caller(const KernelError& error) {
  return error.other_access.empty() && !error.other_function.empty();
}

}  // namespace

bool names_kernel_of(const KernelError& error, const Launch& launch) {
  const std::string_view name = bare_name(launch.kernel);
  return name == bare_name(error.other_function) ||
         (!names_caller(error) && name == bare_name(error.kernel));
}

SanitizerError::SanitizerError(const ProcessScope& scope, const Event& event)
    : scope_(scope), error_(event.as<KernelError>()) {
  kernel_ = names_caller(error_) ? error_.other_function : error_.kernel;
  const auto address = error_.allocation ? error_.allocation : error_.at;
  const auto holds_address = [&](const BufferArgument& buffer) {
    return address && *address - buffer.address < buffer.bytes &&
           error_.allocation_bytes.value_or(buffer.bytes) == buffer.bytes;
  };
  // An address may be used again, so its size and a launch of this kernel tell whose it was.
  for (const Launch& sample : scope.process.sampled_launches) {
    const auto buffer = std::ranges::find_if(sample.buffers, holds_address);
    const bool is_named =
        error_.kernel.empty() ? buffer != sample.buffers.end() : names_kernel_of(error_, sample);
    if (!is_named || (launch_ != nullptr && buffer == sample.buffers.end())) continue;
    launch_ = &sample;
    kernel_ = sample.kernel;
    if (buffer == sample.buffers.end()) continue;
    buffer_ = &*buffer;
    break;
  }
}

std::optional<Site> SanitizerError::site_at(const std::string& file, std::optional<int> line,
                                            const std::string& function) const {
  if (!line) return {};
  for (const Site& site : scope_.process.printed_sites) {
    if (site.file == file && site.line == line && !site.stack.empty()) return site;
  }
  return Site{.file = file,
              .line = line,
              .function = function,
              .stack = {{file, line, function, "", "cuda", owner::user}}};
}

std::optional<Location> SanitizerError::location() const {
  const auto inner = site_at(error_.file, error_.line, error_.kernel);
  for (const auto& site :
       {inner, site_at(error_.other_file, error_.other_line, error_.other_function)}) {
    if (site && is_own_site(*site))
      return Location{Role::fault, *site, error_.block, error_.thread};
  }
  if (launch_ != nullptr && launch_->site.is_known()) return location_of(*launch_);
  return inner ? location_of(Role::fault, *inner) : std::nullopt;
}

std::optional<Location> SanitizerError::other_location() const {
  const auto site = site_at(error_.other_file, error_.other_line, error_.other_function);
  return site ? location_of(Role::fault, *site) : std::nullopt;
}

bool SanitizerError::is_in_library() const {
  if (launch_ != nullptr) return launch_->is_from_library();
  // Without stacks, a device function matches no launch. A later run with stacks judges it.
  return Launch{.kernel = kernel_}.is_from_library() ||
         !std::ranges::all_of(scope_.run.checks, &CheckPlan::device_stacks);
}

void SanitizerError::describe_in(Finding& finding) const {
  finding.kernel = kernel_;
  finding.location = location();
  const bool is_inside = finding.location && finding.location->role == Role::fault;
  std::vector<Fact> facts;
  if (!error_.line && !error_.kernel.empty() && !is_in_library())
    facts.emplace_back(missing_line_remark());
  if (launch_ != nullptr) {
    KernelLaunch launch = fact_of(*launch_);
    if (is_inside && launch_->site.is_known()) launch.from = launch_->site.frame();
    if (is_inside) add_related(finding, location_of(*launch_));
    facts.emplace_back(std::move(launch));
  }
  if (buffer_ != nullptr) {
    facts.emplace_back(fact_of(*buffer_, scope_.run.observations));
    add_related(finding, location_of(Role::allocation, buffer_->allocated_at));
  }
  finding.facts.insert(finding.facts.begin(), facts.begin(), facts.end());
}

const Event* next_sanitizer_error(const ProcessScope& scope, EventKind kind) {
  const auto events = scope.events({kind});
  return events.empty() ? nullptr : std::ranges::max(events, {}, &Event::at_most);
}

Candidate& report_sanitizer_error(ProcessScope& scope, const Event& event, Finding finding) {
  constexpr std::size_t most_lines = 4;
  const SanitizerError error(scope, event);
  error.describe_in(finding);
  const auto own = event.as<KernelError>();
  std::set<std::string> other_lines;
  for (const Event* other : scope.events({event.kind})) {
    const SanitizerError same(scope, *other);
    if (same.kernel() != error.kernel()) continue;
    scope.claim(*other);
    const auto place = same.location();
    if (!place || place->role != Role::fault || other_lines.size() == most_lines ||
        place->site.line == own.line || place->site.line == own.other_line)
      continue;
    other_lines.insert(describe(Frame{place->site.file, place->site.line}));
  }
  if (!other_lines.empty())
    finding.facts.emplace_back(Remark{"also at", fmt::format("{}", fmt::join(other_lines, ", "))});
  // The log of a rerun is gone, so its line numbers would lead nowhere.
  if (!scope.run.is_check()) finding.facts.push_back(fact_of(event));
  finding.severity = std::min(finding.severity, event.at_most);
  // As with a fault, a program that passes may only be showing such a log.
  if (!scope.run.is_check() && scope.run.succeeded()) finding.severity = Severity::note;
  Candidate& candidate = scope.report(std::move(finding), event.time);
  candidate.proven = true;
  return candidate;
}

}  // namespace gpudoctor::diagnosis
