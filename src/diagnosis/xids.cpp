#include "diagnosis/xids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace gpudoctor::diagnosis {

std::vector<const Event*> own_xids(const Scope& scope, const XidTest& test) {
  auto events = scope.events({EventKind::xid});
  std::erase_if(events, [&](const Event* event) {
    const KnownXid* known = xid_numbered(event->as<Xid>().number);
    return known == nullptr || known->page != scope.cause().id || !test(*known) ||
           event->as<Xid>().is_nonfatal();
  });
  return events;
}

bool is_gpu_failure(const KnownXid& xid) {
  return xid.fault == XidFault::driver || xid.fault == XidFault::hardware;
}

Candidate* report_xids(Scope& scope, const std::vector<const Event*>& xids,
                       const Conclusion& conclusion) {
  Candidate* candidate = report_events(scope, xids, conclusion);
  std::set<std::string> gpus;
  for (const Event* event : xids) gpus.insert(event->as<Xid>().gpu);
  gpus.erase("");
  if (gpus.size() > 1) {
    candidate->finding.summary += fmt::format(" (on {} GPUs)", gpus.size());
    candidate->finding.facts.emplace_back(Remark{"GPUs", fmt::format("{}", fmt::join(gpus, ", "))});
  }
  return candidate;
}

void report_xids_by_number(Scope& scope, const std::vector<const Event*>& xids) {
  std::map<int, std::vector<const Event*>> by_number;
  for (const Event* event : xids) by_number[event->as<Xid>().number].push_back(event);
  for (const auto& [number, events] : by_number) {
    const KnownXid* known = xid_numbered(number);
    const bool needs_repair = known != nullptr && known->action >= XidAction::inspect;
    // The probe reads the Xids of other programs too. Those matter only if they left damage.
    if (known != nullptr && !needs_repair && !events.front()->quote) continue;
    const std::string summary = fmt::format("the driver reported Xid {}{}{}", number,
                                            known ? ": " : "", known ? known->meaning : "");
    const Severity severity = known == nullptr                   ? Severity::warning
                              : known->action == XidAction::none ? Severity::note
                                                                 : Severity::error;
    Candidate* candidate = report_xids(
        scope, events,
        {summary, known ? known->advice : "Look the number up in NVIDIA's Xid catalogue.",
         Confidence::confirmed, severity});
    candidate->subject = fmt::format("Xid {}", number);
    if (needs_repair) candidate->category = Category::driver;
    // Such an Xid may just as well follow from another error of the program.
    candidate->ambiguous = !needs_repair;
  }
}

const Event* quoted_xid(const Scope& scope) {
  const auto xids =
      own_xids(scope, [](const KnownXid& xid) { return xid.fault == XidFault::application; });
  const auto quoted =
      std::ranges::find_if(xids, [](const Event* event) { return event->quote.has_value(); });
  return quoted == xids.end() ? nullptr : *quoted;
}

}  // namespace gpudoctor::diagnosis
