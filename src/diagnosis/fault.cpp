#include "diagnosis/fault.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/exceptions.hpp"
#include "diagnosis/facts.hpp"
#include "diagnosis/failures.hpp"
#include "diagnosis/sanitizer_errors.hpp"
#include "model/describe.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::size_t listed_suspects = 8;

KernelError printed_error(const Fault& fault) {
  return fault.event != nullptr ? fault.event->as<KernelError>() : KernelError{};
}

std::optional<Location> place_in_kernel(const KernelError& error) {
  if (error.file.empty()) return {};
  Site site{.file = error.file, .line = error.line};
  site.stack = {{error.file, error.line, error.kernel, "", "cuda"}};
  return Location{Role::fault, site, error.block, error.thread};
}

std::vector<const Launch*> suspects_of(const ProcessScope& scope, const Fault& fault) {
  if (fault.launch != nullptr) return {fault.launch};
  std::vector<const Launch*> all;
  std::vector<const Launch*> named;
  const std::string stated = printed_error(fault).kernel;
  for (const Launch& launch : scope.process.suspects) {
    all.push_back(&launch);
    if (!stated.empty() && bare_name(stated) == bare_name(launch.kernel)) named.push_back(&launch);
  }
  // A dump has narrowed them to one kernel. Launches from one line make the same report.
  if (scope.process.exception && !all.empty() && std::ranges::all_of(all, [&](const Launch* each) {
        return each->kernel == all.front()->kernel && each->site.is_at(all.front()->site);
      }))
    return {all.front()};
  return named.empty() ? all : named;
}

std::vector<Fact> list_suspects(const ProcessScope& scope, std::span<const Launch* const> suspects,
                                Finding& finding) {
  std::vector<Fact> facts;
  for (const Launch* launch : suspects.first(std::min(suspects.size(), listed_suspects))) {
    KernelLaunch suspect = fact_of(*launch);
    suspect.suspect = true;
    if (!launch->site.module.empty() || launch->site.has_python())
      suspect.from = location_of(*launch)->site.frame();
    facts.emplace_back(std::move(suspect));
    if (!finding.location) add_related(finding, location_of(*launch));
  }
  if (suspects.size() > listed_suspects) {
    facts.emplace_back(
        Remark{"suspect", fmt::format("and {} more", suspects.size() - listed_suspects)});
  }
  const bool graph = std::ranges::any_of(suspects, &Launch::in_graph);
  facts.emplace_back(
      Remark{"unsettled",
             fmt::format("{} in flight{}", graph ? "a graph was" : "several launches were",
                         scope.run.pinpointed ? "" : "; --pinpoint runs them one at a time")});
  return facts;
}

/// Sets the finding's kernel, location and summary. Returns the facts that support them.
std::vector<Fact> name_kernel(const ProcessScope& scope, const Fault& fault, Finding& finding) {
  const KernelError printed = printed_error(fault);
  const auto suspects = suspects_of(scope, fault);
  std::vector<std::string> names;
  for (const Launch* launch : suspects) {
    if (std::ranges::find(names, launch->kernel) == names.end()) names.push_back(launch->kernel);
  }
  if (names.size() > 1) {
    finding.suspects = names;
    finding.summary = fmt::format("one of {} kernels {}", names.size(), fault.action);
    const Launch& first = *suspects.front();
    const bool one_operation = std::ranges::all_of(suspects, [&](const Launch* each) {
      return !each->site.library.empty() && each->site.is_at(first.site) &&
             each->forward_site.is_at(first.forward_site);
    });
    if (one_operation && first.site.has_python()) {
      finding.location = location_of(first);
      add_origins(finding, first);
    }
  } else {
    finding.kernel = names.empty() ? demangle(printed.kernel) : names.front();
    finding.location = names.empty() ? place_in_kernel(printed) : location_of(*suspects.front());
    finding.summary = fmt::format("{} {}", short_name(finding.kernel), fault.action);
  }
  if (suspects.empty()) return {};
  add_related(finding, place_in_kernel(printed));
  if (suspects.size() == 1) {
    add_origins(finding, *suspects.front());
    return {fact_of(*suspects.front())};
  }
  finding.confidence = std::min(finding.confidence, Confidence::likely);
  std::vector<Fact> facts = list_suspects(scope, suspects, finding);
  const auto is_elsewhere = [&](const Launch* each) {
    return !each->site.is_at(suspects.front()->site);
  };
  if (finding.location && std::ranges::any_of(suspects, is_elsewhere)) {
    facts.emplace_back(
        Remark{"unsettled",
               "several lines launched this kernel, and any of them may be the one at fault"});
  }
  return facts;
}

/// Says what else could have caused the fault, unseen by the recorder.
std::vector<Fact> unseen_work(const ProcessScope& scope, const Fault& fault) {
  const auto suspects = suspects_of(scope, fault);
  const std::string printed = printed_error(fault).kernel;
  // A dump, an assertion or a sanitizer in this process has named the kernel itself.
  if (scope.process.exception) return {};
  if (suspects.size() == 1 && !printed.empty() &&
      bare_name(printed) == bare_name(suspects.front()->kernel))
    return {};
  std::vector<Fact> reasons;
  const auto add_if = [&](bool applies, const char* reason) {
    if (applies) reasons.emplace_back(Remark{"unseen", reason});
  };
  add_if(std::ranges::any_of(suspects, &Launch::unknown_nodes),
         "the graph has nodes that gpudoctor could not read, and the fault may be in one of them");
  add_if(std::ranges::any_of(suspects, &Launch::launches_children),
         "the kernel can launch child kernels, and the fault may be in a child");
  add_if(std::ranges::any_of(suspects, &Launch::device_launched),
         "a kernel may have launched a child graph from the device, so that graph's kernels are "
         "suspects too");
  add_if(
      scope.process.uses_mps && printed.empty(),
      "under MPS a fault reaches every client of the GPU, so another process may have caused it");
  return reasons;
}

/// Claims the event, and those that are about the same kernel or Xid. Returns the lines to quote.
std::vector<Fact> claim_event(ProcessScope& scope, const Event& event) {
  constexpr std::size_t most_quoted = 3;
  const auto own = event.as<KernelError>();
  std::vector facts{fact_of(event)};
  for (const Event* other : scope.events({event.kind})) {
    const auto error = other->as<KernelError>();
    if (other->as<Xid>().number != event.as<Xid>().number) continue;
    if (!own.kernel.empty() && !error.kernel.empty() && error.kernel != own.kernel) continue;
    scope.claim(*other);
    const bool elsewhere = (error.line && own.line && error.line != own.line) ||
                           other->as<Xid>().gpu != event.as<Xid>().gpu;
    if (elsewhere && facts.size() < most_quoted) facts.push_back(fact_of(*other));
  }
  return facts;
}

/// The finding now points inside the kernel, so the launch says where it came from.
void add_dump(const ProcessScope& scope, Finding& finding, std::vector<Fact>& facts) {
  const auto launched = finding.location;
  const DumpedFault dumped = add_exception(scope.process, finding);
  const Launch launch{.kernel = finding.kernel, .site = launched ? launched->site : Site{}};
  if (dumped.stack.empty() && !dumped.function.empty() && !launch.is_built_in())
    facts.insert(facts.begin(), missing_line_remark());
  facts.insert(facts.begin(), dumped);
  if (!launched || !finding.location || finding.location->site.is_at(launched->site)) return;
  for (Fact& fact : facts) {
    if (auto* shown = std::get_if<KernelLaunch>(&fact); shown != nullptr && !shown->from)
      shown->from = launched->site.frame();
  }
}

void add_reporting_call(const Failure& failure, Finding& finding) {
  if (failure.from_dump) return;
  Fact fact = fact_of(failure);
  const bool in_python = failure.site.has_python();
  const bool same_line =
      in_python && finding.location && finding.location->site.is_at(failure.site);
  if (auto* call = std::get_if<FailedCall>(&fact);
      call != nullptr && !failure.call.empty() && !same_line) {
    call->noticed_at = failure.site.frame();
    if (in_python && failure.site.module.empty()) call->noticed_at->language = "python";
  }
  finding.facts.push_back(std::move(fact));
  add_related(finding, location_of(Role::wait, failure.site));
}

void claim_later_failures(ProcessScope& scope, Moment time, Finding& finding) {
  if (time == end_of_run) return;
  std::uint64_t calls = 0;
  for (const Failure* later : scope.failures([&](const Failure& each) {
         return each.time.sort_key() >= time.sort_key() || is_sticky(each);
       })) {
    if (!later->quote || !scope.process.recorded) calls += later->count;
    scope.claim(*later);
  }
  if (calls == 0) return;
  finding.facts.emplace_back(
      Remark{"then", counted(calls, "more failure") + ", because the context was dead"});
}

/// The sanitizer has ended the kernel, so the failed calls that follow say nothing.
void report_checked_fault(ProcessScope& scope, const Event& event, const std::string& action,
                          Finding finding) {
  const auto printed = event.as<KernelError>();
  const SanitizerError error(scope, event);
  const bool is_shared = printed.space == "shared" && event.kind == EventKind::access_out_of_bounds;
  finding.summary = fmt::format("{} {}", short_name(error.kernel()),
                                is_shared ? "went outside its shared memory" : action);
  if (!printed.address.empty()) {
    // The sanitizer counts from the buffer's last byte.
    const bool is_next = printed.address.starts_with("1 bytes after");
    finding.facts.emplace_back(
        Remark{"address", fmt::format("a {}, {}", lower_case(printed.access),
                                      is_next ? "just past the buffer's end" : printed.address)});
  }
  if (is_shared) {
    finding.fix =
        "Check this line's index against the shared array's size. An `extern __shared__` array "
        "gets its size from the launch, in bytes.";
  } else if (event.kind == EventKind::access_out_of_bounds && printed.file.ends_with(".py")) {
    finding.fix =
        "In Triton, give this load or store a mask: mask=offsets < count. In Numba, test the index "
        "against the array's size.";
  } else if (event.kind == EventKind::access_out_of_bounds && error.is_in_library()) {
    finding.fix =
        "The kernel is a library's. Check the sizes, indices and pointers that you give it.";
  }
  report_sanitizer_error(scope, event, std::move(finding));
  scope.claim(is_kernel_fault);
}

}  // namespace

const Failure* first_fault(const ProcessScope& scope) { return scope.failure(is_kernel_fault); }

const Failure* first_fault(const ProcessScope& scope, std::initializer_list<int> codes) {
  const Failure* fault = first_fault(scope);
  return fault != nullptr && has_code(*fault, codes) ? fault : nullptr;
}

Candidate& report_fault(ProcessScope& scope, const Fault& fault, Finding finding) {
  std::vector<Fact> facts = name_kernel(scope, fault, finding);
  if (scope.process.exception && fault.failure != nullptr) add_dump(scope, finding, facts);
  for (Fact& reason : unseen_work(scope, fault)) {
    finding.confidence = std::min(finding.confidence, Confidence::likely);
    facts.push_back(std::move(reason));
  }
  Moment time = end_of_run;
  if (fault.event != nullptr) {
    std::ranges::move(claim_event(scope, *fault.event), std::back_inserter(facts));
    time = fault.event->time;
  }
  if (const std::string address = printed_error(fault).address; !address.empty())
    facts.emplace_back(Remark{"address", address});
  finding.facts.insert(finding.facts.begin(), facts.begin(), facts.end());
  if (fault.failure != nullptr) {
    add_reporting_call(*fault.failure, finding);
    time = earlier_of(time, fault.failure->time);
    scope.claim(*fault.failure);
  }
  claim_later_failures(scope, time, finding);
  // A program that runs its own fault tests in a child may print such words and still pass.
  const bool only_printed =
      fault.launch == nullptr && (fault.failure == nullptr || fault.failure->quote);
  if (only_printed && scope.run.succeeded()) finding.severity = Severity::note;
  Candidate& candidate = scope.report(std::move(finding), time);
  candidate.proven =
      fault.event != nullptr && std::holds_alternative<KernelError>(fault.event->data);
  return candidate;
}

bool report_printed_faults(ProcessScope& scope, EventKind kind, const std::string& action,
                           const Finding& finding) {
  bool any = false;
  for (; const Event* event = scope.event(kind); any = true) {
    if (scope.run.is_check()) {
      report_checked_fault(scope, *event, action, finding);
    } else {
      report_fault(scope, {first_fault(scope), event, action}, finding);
    }
  }
  return any;
}

}  // namespace gpudoctor::diagnosis
