#include "model/text.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <ranges>
#include <vector>

#include "model/json_fields.hpp"

namespace gpudoctor {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

/// Where the bracket that `text` ends with was opened.
std::size_t opening_of_last(std::string_view text, char open) {
  const char close = text.back();
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    if (text[i] == close) ++depth;
    if (text[i] == open && --depth == 0) return i;
  }
  return text.size();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::pair<std::string_view, std::string_view> split_once(std::string_view text,
                                                         std::string_view separator) {
  const auto place = text.find(separator);
  if (place == std::string_view::npos) return {text, {}};
  return {text.substr(0, place), text.substr(place + separator.size())};
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string printable(std::string_view text) {
  // The JSON library replaces invalid UTF-8 on the way out.
  const auto valid = Json::parse(dump_json(text)).get<std::string>();
  std::string safe;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    const bool c1_control = byte == 0xc2 && static_cast<unsigned char>(valid[i + 1]) < 0xa0;
    if (c1_control) ++i;
    safe += c1_control || byte < 0x20 || byte == 0x7f ? ' ' : valid[i];
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=/.,:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

std::string_view bare_name(std::string_view function) {
  if (function.ends_with(')')) function = function.substr(0, opening_of_last(function, '('));
  if (function.ends_with('>')) function = function.substr(0, opening_of_last(function, '<'));
  return function.substr(function.find_last_of(": ") + 1);
}

std::string unknown_name_message(std::string_view what, std::string_view name,
                                 std::span<const std::string> known) {
  constexpr std::size_t longest_compared = 100;
  const std::string typed = lower_case(name.substr(0, longest_compared));
  const auto start =
      fmt::format("unknown {} '{}'", what, printable(name.substr(0, longest_compared)));
  if (known.empty()) return start + "; there are none";
  const auto nearest = std::ranges::min_element(known, {}, [&](const std::string& candidate) {
    const std::string lowered = lower_case(candidate);
    const bool part_of_it = typed.size() > 2 && lowered.find(typed) != std::string::npos;
    return std::pair(!part_of_it, edit_distance(typed, lowered));
  });
  return fmt::format("{}; did you mean '{}'?", start, *nearest);
}

}  // namespace gpudoctor
