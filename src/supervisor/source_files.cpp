#include "supervisor/source_files.hpp"

#include <fstream>
#include <ranges>
#include <vector>

#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::supervisor {
namespace {

namespace fs = std::filesystem;

/// Empty unless the file has that many lines.
std::vector<std::string> lines_up_to(const std::string& file, int last) {
  constexpr std::uintmax_t largest_file = 16 * mib;
  // This also refuses a pipe or a device, whose reader could wait for ever.
  if (std::error_code error; fs::file_size(file, error) > largest_file || last < 1) return {};
  std::vector<std::string> lines;
  std::ifstream stream(file);
  for (std::string line; std::ssize(lines) < last && std::getline(stream, line);)
    lines.push_back(line);
  if (std::ssize(lines) < last) lines.clear();
  return lines;
}

}  // namespace

std::optional<std::string> source_line(const std::string& file, int line,
                                       fs::file_time_type unchanged_since) {
  constexpr std::size_t longest = 160;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::error_code error;
  if (fs::last_write_time(file, error) > unchanged_since) return {};
  const std::vector<std::string> lines = lines_up_to(file, line);
  if (lines.empty()) return {};
  std::string_view text = lines.back();
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

std::string fused_operations_at(const Frame& generated) {
  constexpr std::string_view start = "Original ATen: [";
  constexpr int reach = 8;
  const std::vector<std::string> lines = lines_up_to(generated.file, generated.line.value_or(0));
  for (const std::string& line : lines | std::views::reverse | std::views::take(reach)) {
    if (contains(line, start))
      return printable(split_once(split_once(line, start).second, "]").first);
  }
  return "";
}

}  // namespace gpudoctor::supervisor
