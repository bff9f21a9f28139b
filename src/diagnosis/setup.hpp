#pragma once

#include <initializer_list>
#include <string_view>

#include "diagnosis/inquiry.hpp"

// Set-up and hardware causes follow from one sign or one code, so their rules are tables.

namespace gpudoctor::diagnosis {

struct Verdict {
  std::string_view summary;
  std::string_view fix;
  Confidence confidence = Confidence::confirmed;
  Severity severity = Severity::error;
};

struct EventVerdict {
  EventKind kind;
  Verdict verdict;
  std::string_view topic = {};  ///< where set, the row is only for signs with this detail
};

/// Reports the verdict of the first row whose sign is there. An error among them explains why
/// CUDA did not start. Returns whether there was one.
bool report_events(ProcessScope& scope, std::initializer_list<EventVerdict> rows);

/// The same for an error code.
bool report_codes(ProcessScope& scope, std::initializer_list<int> codes, const Verdict& verdict);

/// The same for the kernel log's Xid numbers.
bool report_xids(ProcessScope& scope, std::initializer_list<int> numbers, const Verdict& verdict);

/// For the finding that was reported last: a cause that was only inferred from a program's own
/// words ranks behind one that the log states.
void give_way_if_inferred(ProcessScope& scope);

/// What a broken machine makes of the first CUDA call. None of these says why.
bool is_start_up_failure(const Failure& failure);

/// The first Xid with one of these numbers that a log quotes. What the probe finds in the kernel
/// log may be any program's, so its Xids are not taken for this one's fault.
const Event* quoted_xid(const ProcessScope& scope, std::initializer_list<int> numbers);

}  // namespace gpudoctor::diagnosis
