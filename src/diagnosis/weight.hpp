#pragma once

#include "diagnosis/inquiry.hpp"

// Healthy programs get errors too. This decides how much one counts.

namespace gpudoctor::diagnosis {

/// The call asks a question, and the error is one of its answers.
bool is_probe(const Failure& failure);

/// The error kills the context, so every later call repeats it.
bool is_sticky(const Failure& failure);

/// A note where the program got past the failure, else an error.
Severity severity_of(const ProcessScope& scope, const Failure& failure);

}  // namespace gpudoctor::diagnosis
