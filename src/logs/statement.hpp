#pragma once

#include <optional>
#include <span>
#include <vector>

#include "logs/pattern.hpp"
#include "model/evidence.hpp"

namespace gpudoctor::logs {

/// What one line of a log says, without the details that only a first occurrence needs.
struct Statement {
  ProcessId process;
  std::vector<Failure> failures;  ///< at most one for each library
  std::vector<Event> events;      ///< at most one of each kind
};

/// Nothing if no pattern matches, or if the line only mentions an error, as source code does.
std::optional<Statement> read_statement(const Excerpt& excerpt,
                                        std::span<const Pattern* const> candidates);

}  // namespace gpudoctor::logs
