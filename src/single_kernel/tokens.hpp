#pragma once

#include <string_view>
#include <vector>

namespace gpudoctor::single_kernel {

struct Token {
  std::string_view text;  ///< a word, or one other character
  int line = 0;
};

/// Splits C++ or PTX into tokens. Skips comments, quoted text and preprocessor lines.
std::vector<Token> tokens_of(std::string_view source);

bool is_word(const Token& token);

}  // namespace gpudoctor::single_kernel
