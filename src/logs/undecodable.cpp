#include "logs/undecodable.hpp"

#include <algorithm>

namespace gpudoctor::logs {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;

bool is_ascii_text(char byte) { return byte >= ' ' && byte <= '~'; }

/// Whether the text starts with ASCII characters that each take `width` bytes.
bool starts_wide(std::string_view text, std::size_t width) {
  constexpr std::size_t fewest_characters = 8;
  if (text.size() < fewest_characters * width) return false;
  for (std::size_t i = 0; i < fewest_characters * width; ++i) {
    if (i % width == 0 ? !is_ascii_text(text[i]) : text[i] != '\0') return false;
  }
  return true;
}

/// Finds ASCII characters whose byte is at the wrong end. A line of U+2500 looks like that too, so
/// they must differ from each other.
std::optional<std::size_t> swapped_text_in(std::string_view block, std::size_t width,
                                           bool little_endian) {
  for (std::size_t at = little_endian ? width - 1 : 0; at < block.size(); at += width) {
    const std::string_view rest = block.substr(at);
    if (starts_wide(rest, width) && rest[0] != rest[width] && rest[width] != rest[2 * width] &&
        rest[0] != rest[2 * width])
      return at;
  }
  return {};
}

}  // namespace

// A log may hold a few control bytes, and the run of zeros that a crash leaves in a file.
// Compressed data has one control byte in ten, and programs have more.
bool is_binary(std::string_view block) {
  constexpr auto usual_controls = "\a\b\t\n\v\f\r\x1b"sv;
  std::size_t odd = 0;
  std::size_t counted = 0;
  char previous = ' ';
  for (const char byte : block) {
    if (byte == '\0' && previous == '\0') continue;
    previous = byte;
    ++counted;
    if (byte >= 0 && byte < ' ' && usual_controls.find(byte) == npos) ++odd;
  }
  return odd == counted || (odd >= 4 && odd * 20 > counted);
}

// All of these have zero bytes, which ordinary text lacks, so a clean block costs one scan.
std::optional<Undecodable> undecodable_in_utf8(std::string_view block) {
  constexpr std::size_t window = 256;
  std::size_t zero = block.find('\0');
  if (zero == npos) return {};
  if (const std::size_t at = block.find("\x1f\x8b\x08"); at != npos) return {{at, "gzip data"}};
  for (; zero != npos; zero = block.find('\0', block.find_first_not_of('\0', zero))) {
    const std::size_t at = std::max<std::size_t>(zero, 1) - 1;
    const std::string_view rest = block.substr(at, window);
    if (starts_wide(rest, 2)) return {{at, "UTF-16 text"}};
    if (starts_wide(rest, 4)) return {{at, "UTF-32 text"}};
    const auto high = std::ranges::count_if(rest, [](unsigned char byte) { return byte > 0x7f; });
    if (high > std::ssize(rest) / 4 && is_binary(rest)) return {{at, "binary data"}};
  }
  return {};
}

// Two bytes of ASCII read as one Chinese character. Real Chinese has no long run of only those.
std::optional<Undecodable> undecodable_in_wide_text(std::string_view block, std::size_t width,
                                                    bool little_endian) {
  constexpr std::size_t shortest_run = 20;
  if (const std::size_t at = block.find("\x1f\x8b\x08"); at != npos) return {{at, "gzip data"}};
  for (const auto word : {"CUDA"sv, "cuda"sv, "rror"sv}) {
    if (const std::size_t at = block.find(word); at != npos) return {{at, "UTF-8 text"}};
  }
  if (const auto at = swapped_text_in(block, width, little_endian))
    return {{*at, "text in the other byte order"}};
  std::size_t run = 0;
  bool has_space = false;
  for (std::size_t i = 0; i < block.size(); ++i) {
    run = is_ascii_text(block[i]) ? run + 1 : 0;
    has_space = run > 0 && (has_space || block[i] == ' ');
    if (run >= shortest_run && has_space) return {{i + 1 - run, "UTF-8 text"}};
  }
  return {};
}

}  // namespace gpudoctor::logs
