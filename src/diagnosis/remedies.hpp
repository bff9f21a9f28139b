#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/cause.hpp"
#include "model/embedded_file.hpp"

// Fixes for particular situations, from the files in remedies/.

namespace gpudoctor::diagnosis {

/// The situation of a process in which the recorder did not run.
inline constexpr std::string_view unwatched = "unwatched";

struct Remedy {
  const Cause* cause = nullptr;
  std::vector<std::string> conditions;
  std::string fix;
};

/// Throws std::logic_error, with the file and line, for an unknown cause or key.
std::vector<Remedy> parse_remedies(std::span<const EmbeddedFile> files);
std::span<const Remedy> built_in_remedies();

/// Of the remedies whose conditions all hold, the fix of the one with the most conditions.
std::optional<std::string> find_remedy(const Cause& cause,
                                       const std::function<bool(std::string_view)>& holds,
                                       std::span<const Remedy> remedies = built_in_remedies());

}  // namespace gpudoctor::diagnosis
