#pragma once

#include <initializer_list>
#include <string>

#include "diagnosis/scope.hpp"

// CUDA reports a fault inside a kernel at some later call. These functions find the kernel.

namespace gpudoctor::diagnosis {

/// The process's first fault, if it has one of these codes. Later faults are its effects.
const Failure* first_fault(const ProcessScope& scope, std::initializer_list<int> codes);
/// The process's first fault, whatever its code.
const Failure* first_fault(const ProcessScope& scope);

struct Fault {
  const Failure* failure = nullptr;
  const Event* event = nullptr;
  std::string action;              ///< completes "the kernel ...": "touched an illegal address"
  const Launch* launch = nullptr;  ///< set if the rule knows which launch it was
};

/// Adds the kernel or the suspects to the finding, claims the failures that followed, and reports.
Candidate& report_fault(ProcessScope& scope, const Fault& fault, Finding finding);

/// Reports a fault for each kernel that an event of this kind names. False if there is no event.
bool report_printed_faults(ProcessScope& scope, EventKind kind, const std::string& action,
                           const Finding& finding = {});

}  // namespace gpudoctor::diagnosis
