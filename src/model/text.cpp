#include "model/text.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <ranges>
#include <vector>

#include "model/json_fields.hpp"

namespace gpudoctor {
namespace {

/// Swapping two neighbours counts as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<std::size_t>> edits(from.size() + 1,
                                              std::vector<std::size_t>(to.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    edits[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = edits[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      edits[i][j] = std::min({replaced, edits[i - 1][j] + 1, edits[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

/// Whether a word of the name starts with these letters. Words start after punctuation, or at a
/// capital.
bool has_word_starting(const std::string& name, const std::string& typed) {
  const std::string lowered = lower_case(name);
  for (auto at = lowered.find(typed); at != std::string::npos; at = lowered.find(typed, at + 1)) {
    const auto before = static_cast<unsigned char>(at == 0 ? ' ' : name[at - 1]);
    if (std::isalnum(before) == 0 || (std::islower(before) != 0 && name[at] != lowered[at]))
      return true;
  }
  return false;
}

bool is_name_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || static_cast<unsigned char>(c) > 0x7f ||
         std::string_view("_~$.").find(c) != std::string_view::npos;
}

/// The end of "operator<<" or "operator()", whose symbols are not brackets, given the end of the
/// word.
std::size_t end_of_operator(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with("()")) return at + 2;
  return std::min(text.find_first_not_of("<>=!+-*/%&|^~[],", at), text.size());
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

// The last name outside all brackets. A lambda goes by the function around it, and a functor by its
// class, because "operator()" tells the reader nothing.
std::string_view bare_name(std::string_view function) {
  std::string_view name;
  int depth = 0;
  for (std::size_t at = 0; at < function.size();) {
    std::size_t end = at;
    while (end < function.size() && is_name_part(function[end])) ++end;
    if (end == at) {
      const char sign = function[at++];
      if (std::string_view("(<[{").find(sign) != std::string_view::npos) ++depth;
      if (std::string_view(")>]}").find(sign) != std::string_view::npos)
        depth = std::max(depth - 1, 0);
      continue;
    }
    if (function.substr(at, end - at) == "operator") end = end_of_operator(function, end);
    const std::string_view word = function.substr(at, end - at);
    if (depth == 0 && word != "const" && word != "volatile" && word != "noexcept" &&
        word != "operator()")
      name = word;
    at = end;
  }
  // A placeholder such as "(graph)" or "<module>" has nothing outside its brackets.
  return name.empty() && !function.starts_with("operator()") ? function : name;
}

std::string signal_name(int signal) {
  return fmt::format("signal {} ({})", signal, strsignal(signal));
}

std::string unknown_name_message(std::string_view what, std::string_view name,
                                 std::span<const std::string> known) {
  constexpr std::size_t longest_compared = 100;
  const std::string typed = lower_case(name.substr(0, longest_compared));
  const auto start =
      fmt::format("unknown {} '{}'", what, printable(name.substr(0, longest_compared)));
  if (known.empty()) return start + "; there are none";
  const auto distance = [&](const std::string& candidate) {
    const bool part_of_it = typed.size() > 2 && has_word_starting(candidate, typed);
    return std::pair(!part_of_it, edit_distance(typed, lower_case(candidate)));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  const auto [unrelated, edits] = distance(*nearest);
  if (!unrelated || edits <= std::max<std::size_t>(typed.size() / 3, 1))
    return fmt::format("{}; did you mean '{}'?", start, *nearest);
  constexpr std::size_t most_listed = 20;
  return known.size() > most_listed
             ? start
             : fmt::format("{}; there are: {}", start, fmt::join(known, ", "));
}

}  // namespace gpudoctor
