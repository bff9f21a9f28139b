#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "diagnosis/inquiry.hpp"

// A fault inside a kernel is reported by some later call. This puts the blame back.

namespace gpudoctor::diagnosis {

/// The process's first fault, if it has one of these codes. Later ones are its after-effects.
const Failure* first_fault(const ProcessScope& scope, std::initializer_list<int> codes);
/// The process's first fault, whatever its code.
const Failure* first_fault(const ProcessScope& scope);

struct Fault {
  const Failure* failure = nullptr;  ///< at least one of the two is set
  const Event* event = nullptr;
  std::string deed;                 ///< completes "the kernel ...": "touched an illegal address"
  const Launch* culprit = nullptr;  ///< where the rule knows better than the breadcrumbs
};

/// Completes the finding with the kernel or the suspects, folds in what followed, and reports it.
void report_fault(ProcessScope& scope, const Fault& fault, Finding finding);

}  // namespace gpudoctor::diagnosis
