#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "model/origin.hpp"

// Reads the program's source files. They may have changed or gone since it was started.

namespace gpudoctor::supervisor {

/// The text of a line without its indentation, cut to fit a screen. Returns nothing if the file
/// cannot be read, or was changed after that time.
std::optional<std::string> source_line(
    const std::string& file, int line,
    std::filesystem::file_time_type unchanged_since = std::filesystem::file_time_type::max());

/// Inductor writes a comment above each launch, with the operations that it fused into the kernel.
std::string fused_operations_at(const Frame& generated);

}  // namespace gpudoctor::supervisor
