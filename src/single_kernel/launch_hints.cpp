#include "single_kernel/launch_hints.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <span>

#include "single_kernel/tokens.hpp"

namespace gpudoctor::single_kernel {
namespace {

/// The words of a statement: "mov u32 r2 ctaid y" for "mov.u32 %r2, %ctaid.y;".
using Statement = std::vector<std::string_view>;

std::vector<Statement> statements_of(std::string_view ptx) {
  std::vector<Statement> statements(1);
  for (const Token& token : tokens_of(ptx)) {
    if (is_word(token)) {
      statements.back().push_back(token.text);
    } else if (token.text == ";" || token.text == "{" || token.text == "}" || token.text == ":") {
      statements.emplace_back();
    }
  }
  return statements;
}

/// 0 for a word that is no number, or too large to be a size in a launch.
std::uint64_t number_in(std::string_view word) {
  std::uint16_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

std::span<const std::string_view> after(const Statement& words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  return {found == words.end() ? found : found + 1, words.end()};
}

class Reader {
 public:
  void read(const Statement& words) {
    read_bounds(words);
    if (words.size() < 5) return;
    if (words[0] == "mov") read_index(words);
    if (words[0] == "shl" || words[0] == "mul" || words[0] == "mad") read_product(words);
  }

  LaunchHints hints;

 private:
  void read_bounds(const Statement& words) {
    for (const char* directive : {"maxntid", "reqntid"}) {
      for (const std::string_view word : after(words, directive)) {
        if (number_in(word) == 0) break;
        hints.most_threads = std::max<std::uint64_t>(hints.most_threads, 1) * number_in(word);
      }
    }
  }

  void read_index(const Statement& words) {
    const std::size_t index = std::string_view("xyz").find(words[4]);
    if (index == std::string_view::npos) return;
    LaunchHints::Axis& axis = hints.axes.at(index);
    if (words[3] == "tid") axis.reads_thread_index = true;
    if (words[3] != "ctaid") return;
    axis.reads_block_index = true;
    block_indices_[words[2]] = &axis;
  }

  /// "shl b32 r3 r2 5", "mul lo s32 r3 r2 24" or "mad lo s32 r3 r2 24 r1".
  void read_product(const Statement& words) {
    const bool shifts = words[0] == "shl";
    const std::size_t operand = shifts ? 3 : 4;
    const auto found = block_indices_.find(words[operand]);
    if (found == block_indices_.end() || operand + 1 == words.size() || found->second->tile != 0)
      return;
    const std::uint64_t constant = number_in(words[operand + 1]);
    found->second->tile = !shifts ? constant : constant > 0 && constant <= 10 ? 1U << constant : 0;
  }

  std::map<std::string_view, LaunchHints::Axis*> block_indices_;  ///< by register
};

}  // namespace

LaunchHints launch_hints(std::string_view ptx, std::string_view symbol) {
  Reader reader;
  std::set<std::string_view> dynamic_arrays;
  bool is_ours = false;
  for (const Statement& words : statements_of(ptx)) {
    if (const auto name = after(words, "entry"); !name.empty()) is_ours = name.front() == symbol;
    // A function that was not inlined may be one that the kernel calls.
    if (!after(words, "func").empty()) is_ours = true;
    if (const auto rest = after(words, "extern"); !rest.empty() && rest.front() == "shared") {
      dynamic_arrays.insert(words.back());
    } else if (is_ours) {
      reader.read(words);
      for (const std::string_view word : words)
        reader.hints.uses_dynamic_shared |= dynamic_arrays.contains(word);
    }
  }
  return reader.hints;
}

}  // namespace gpudoctor::single_kernel
