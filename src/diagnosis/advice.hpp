#pragma once

#include "diagnosis/scope.hpp"

namespace gpudoctor::diagnosis {

/// Frameworks append the same advice to every error. This marks advice that contradicts the cause.
void flag_misleading_advice(Candidate& candidate);

/// The situation of a kernel whose grid and sizes `init` made up.
inline constexpr std::string_view guessed_launch = "guessed_launch";

/// In that situation the launch may be at fault in place of the kernel. This makes the finding say
/// so.
void doubt_guessed_launch(Candidate& candidate);

}  // namespace gpudoctor::diagnosis
