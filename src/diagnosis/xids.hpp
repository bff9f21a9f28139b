#pragma once

#include <functional>
#include <vector>

#include "diagnosis/conclusions.hpp"
#include "model/catalogue.hpp"

// A rule names no Xid. It gets those that model/catalogue/xids.tsv gives to its cause.

namespace gpudoctor::diagnosis {

using XidTest = std::function<bool(const KnownXid&)>;

/// The unclaimed Xids of the running cause that pass the test.
std::vector<const Event*> own_xids(const Scope& scope, const XidTest& test);

/// The driver or the hardware failed, and did not recover by itself.
bool is_gpu_failure(const KnownXid& xid);

/// Reports the Xids as one finding, which names each GPU if there are several.
Candidate* report_xids(Scope& scope, const std::vector<const Event*>& xids,
                       const Conclusion& conclusion);

/// Reports each number among the Xids, in the catalogue's words. Its action gives the severity.
void report_xids_by_number(Scope& scope, const std::vector<const Event*>& xids);

/// The running cause's first Xid about a program's fault that a log quotes. An Xid that the probe
/// read may be about any program, so it does not count.
const Event* quoted_xid(const Scope& scope);

}  // namespace gpudoctor::diagnosis
