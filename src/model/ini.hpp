#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "model/embedded_file.hpp"

namespace gpudoctor {

struct IniHandler {
  std::function<void(std::string_view heading)> section;
  std::function<void(std::string_view key, std::string_view value)> entry;
};

/// Reads "[heading]" and "key = value" lines. An indented line continues the value before it.
/// When a handler throws std::out_of_range, this throws std::logic_error with the file and line.
void read_ini(std::span<const EmbeddedFile> files, const IniHandler& handler);

}  // namespace gpudoctor
