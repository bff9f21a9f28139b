#pragma once

#include <functional>
#include <optional>

#include "diagnosis/scope.hpp"

// A refused launch does no work and is easy to miss, so it is an error even if the program exits 0.

namespace gpudoctor::diagnosis {

bool is_refused_launch(const Failure& failure);

using LimitCheck = std::function<std::optional<Finding>(const Launch&, const DeviceLimits&)>;

/// Reports each refused launch in which the check finds a broken limit.
void check_refused_launches(ProcessScope& scope, const LimitCheck& check);

/// Reports a broken limit that a log states. `what` is "grid" or "block".
void report_stated_limit(ProcessScope& scope, EventKind kind, std::string_view what);

void report_refusal(ProcessScope& scope, const Failure& failure, Finding finding);

/// The first axis on which the shape exceeds the limit.
std::optional<std::size_t> axis_over_limit(const Dim3& shape, const Dim3& limit);

inline char axis_name(std::size_t axis) { return static_cast<char>('x' + axis); }

}  // namespace gpudoctor::diagnosis
