#pragma once

#include "diagnosis/scope.hpp"

namespace gpudoctor::diagnosis {

/// Frameworks append the same advice to every error. This marks advice that contradicts the cause.
void flag_misleading_advice(Candidate& candidate);

}  // namespace gpudoctor::diagnosis
