#pragma once

#include <optional>
#include <string_view>

// Finds the parts of an input that the log reader would pass over without understanding them.

namespace gpudoctor::logs {

/// Compressed data or a program, and not text with a few stray bytes.
bool is_binary(std::string_view block);

struct Undecodable {
  std::size_t offset = 0;
  std::string_view what;
};

/// In a block that is read as UTF-8.
std::optional<Undecodable> undecodable_in_utf8(std::string_view block);
/// In a block that is read as UTF-16 or UTF-32, with `width` bytes in a unit.
std::optional<Undecodable> undecodable_in_wide_text(std::string_view block, std::size_t width,
                                                    bool little_endian);

}  // namespace gpudoctor::logs
