#include "model/ini.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "model/text.hpp"

namespace gpudoctor {

void read_ini(std::span<const EmbeddedFile> files, const IniHandler& handler) {
  for (const EmbeddedFile& file : files) {
    const auto lines = split(file.text, '\n');
    for (std::size_t next = 0; next < lines.size();) {
      std::string line(lines[next++]);
      while (next < lines.size() && lines[next].starts_with("  ")) line += lines[next++].substr(1);
      if (line.empty() || line.starts_with('#')) continue;
      try {
        if (line.starts_with('[') && line.ends_with(']')) {
          handler.section(std::string_view(line).substr(1, line.size() - 2));
        } else {
          const auto [key, value] = split_once(line, " = ");
          handler.entry(key, value);
        }
      } catch (const std::out_of_range&) {
        throw std::logic_error(fmt::format("{}:{}: unknown name in {}", file.name, next, line));
      }
    }
  }
}

}  // namespace gpudoctor
