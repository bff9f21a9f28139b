#pragma once

#include "diagnosis/inquiry.hpp"

namespace gpudoctor::diagnosis {

// A log is often pasted together from a program's output, dmesg and other tools, so its order says
// little about which line is the cause. These rules order the claims that rest on text alone.

/// Smaller explains larger.
enum class Depth {
  hardware,
  set_up,  ///< says why there is no usable driver
  no_driver,
  program,    ///< these keep the order in which they happened
  ambiguous,  ///< what many causes look like
  symptom,    ///< never says why
};

/// An error that kills the context like a kernel's fault, with nothing to show that hardware
/// failed.
bool is_contained_fault(const Candidate& claim);

Depth depth_of(const Candidate& claim);

/// Whether `later`, which sorts behind `root`, is the same cause or follows from it.
bool follows_in_text(const Candidate& root, const Candidate& later);

}  // namespace gpudoctor::diagnosis
