#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpudoctor {

std::string lower_case(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);
/// The text before and after the first separator. Without one, all of it is before.
std::pair<std::string_view, std::string_view> split_once(std::string_view text,
                                                         std::string_view separator);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class Parts>
bool contains_any(std::string_view text, const Parts& parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// This machine's name.
std::string host_name();

/// One line that is safe on a terminal: valid UTF-8, with no control characters.
std::string printable(std::string_view text);

/// The text as one word of a shell command.
std::string shell_word(std::string_view text);

/// A C++ symbol as written in source; any other name as it is.
std::string demangle(const std::string& symbol);

/// "blur" for "void image::blur<float>(float*, int)". Empty for a bare "operator()".
std::string_view bare_name(std::string_view function);

/// "signal 15 (Terminated)"
std::string signal_name(int signal);

/// "unknown scenario 'x'; did you mean 'y'?" It suggests a name only if one is near.
std::string unknown_name_message(std::string_view what, std::string_view name,
                                 std::span<const std::string> known);

}  // namespace gpudoctor
