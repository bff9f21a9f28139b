#include "single_kernel/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace gpudoctor::single_kernel {
namespace {

bool is_in_a_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

/// Returns the length up to the first unescaped closing character or line end.
std::size_t length_until(std::string_view text, char close) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == close || text[at] == '\n') return at + 1;
    if (text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
  }
  return text.size();
}

/// Returns how many characters at the start of the text belong to no token.
std::size_t skipped_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//") || text.starts_with('#')) return length_until(text, '\n');
  if (text.starts_with('"') || text.starts_with('\'')) return length_until(text, text.front());
  return std::isspace(static_cast<unsigned char>(text.front())) != 0 ? 1 : 0;
}

}  // namespace

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  for (int line = 1; !source.empty();) {
    std::size_t length = skipped_length(source);
    if (length == 0) {
      length =
          std::max<std::size_t>(std::ranges::find_if_not(source, is_in_a_word) - source.begin(), 1);
      tokens.push_back({source.substr(0, length), line});
    }
    line += static_cast<int>(std::ranges::count(source.substr(0, length), '\n'));
    source.remove_prefix(length);
  }
  return tokens;
}

bool is_word(const Token& token) { return is_in_a_word(token.text.front()); }

}  // namespace gpudoctor::single_kernel
