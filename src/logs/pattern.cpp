#include "logs/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "model/text.hpp"

namespace gpudoctor::logs {
namespace {

Role role_named(std::string_view name) {
  static const std::map<std::string_view, Role> roles = {
      {"failure", Role::failure},     {"sign", Role::event},      {"ignore", Role::ignore},
      {"recovered", Role::recovered}, {"process", Role::process}, {"detail", Role::detail},
      {"figures", Role::figures},     {"prefix", Role::prefix}};
  return roles.at(name);
}

std::vector<Regex>& regexes_for(Pattern& pattern, std::string_view key) {
  static const std::map<std::string_view, std::vector<Regex> Pattern::*> regex_keys = {
      {"match", &Pattern::match}, {"unless", &Pattern::unless}, {"before", &Pattern::before},
      {"after", &Pattern::after}, {"around", &Pattern::around}, {"upto", &Pattern::upto},
      {"also", &Pattern::also}};
  return pattern.*regex_keys.at(key);
}

EventKind event_named(std::string_view wanted) {
#define GPUDOCTOR_RETURN_IF_NAMED(name) \
  if (wanted == #name) return EventKind::name;
  GPUDOCTOR_EVENT_KINDS(GPUDOCTOR_RETURN_IF_NAMED)
#undef GPUDOCTOR_RETURN_IF_NAMED
  throw std::out_of_range("no such sign");
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view at) {
  const auto place = text.find(at);
  if (place == std::string_view::npos) return {text, {}};
  return {text.substr(0, place), text.substr(place + at.size())};
}

class Parser {
 public:
  /// Throws std::out_of_range for a name that it does not know.
  void read(std::string_view line) {
    if (line.empty() || line.starts_with('#')) return;
    if (line.starts_with('[') && line.ends_with(']')) {
      start_pattern(line.substr(1, line.size() - 2));
    } else if (const auto [key, value] = cut(line, " = "); key.starts_with('%')) {
      terms_[key] = "(?:" + expand(value) + ")";
    } else {
      add(patterns.at(patterns.size() - 1), key, value);
    }
  }

  std::vector<Pattern> patterns;

 private:
  void start_pattern(std::string_view heading) {
    const auto [role, subject] = cut(heading, " ");
    Pattern& pattern = patterns.emplace_back(Pattern{.role = role_named(role)});
    if (pattern.role == Role::event) {
      pattern.event = event_named(subject);
    } else if (!subject.empty()) {
      pattern.fixed.emplace("name", subject);
    }
  }

  void add(Pattern& pattern, std::string_view key, std::string_view value) const {
    if (key == "find") {
      pattern.find.push_back(lower_case(value));
    } else if (key == "set") {
      pattern.fixed.emplace(cut(value, " "));
    } else {
      std::string source = expand(value);
      // Figures are read from text without its white space, wherever a terminal has wrapped it.
      if (pattern.role == Role::figures) std::erase(source, ' ');
      regexes_for(pattern, key).emplace_back(std::move(source));
    }
  }

  /// Replaces each %term%. A percent sign itself is written \x25.
  [[nodiscard]] std::string expand(std::string_view source) const {
    std::string expanded;
    for (auto start = source.find('%'); start != std::string_view::npos; start = source.find('%')) {
      const auto end = source.find('%', start + 1) + 1;
      expanded.append(source.substr(0, start)).append(terms_.at(source.substr(start, end - start)));
      source.remove_prefix(end);
    }
    return expanded.append(source);
  }

  std::map<std::string_view, std::string> terms_;
};

auto in(std::string_view text) {
  return [text](const Regex& regex) { return regex.found_in(text); };
}

}  // namespace

bool Pattern::fits(std::string_view line) const {
  return std::ranges::all_of(match, in(line)) && std::ranges::none_of(unless, in(line));
}

std::optional<Captures> Pattern::apply(const Excerpt& excerpt) const {
  const std::string_view onwards(excerpt.line.data(), excerpt.line.size() + excerpt.after.size());
  const std::string_view whole(onwards.begin() - excerpt.before.size(), onwards.end());
  const std::string_view so_far = whole.substr(0, whole.size() - excerpt.after.size());
  // Capturing is slow, so it waits until all is known to match.
  if (!std::ranges::all_of(before, in(excerpt.before)) || !std::ranges::all_of(upto, in(so_far)) ||
      !std::ranges::all_of(after, in(onwards)) || !std::ranges::all_of(around, in(whole))) {
    return std::nullopt;
  }
  Captures captures = fixed;
  for (const Regex& regex : match) regex.capture(excerpt.line, captures);
  for (const Regex& regex : before) regex.capture(excerpt.before, captures);
  for (const Regex& regex : after) regex.capture(onwards, captures);
  for (const Regex& regex : also) regex.capture(onwards, captures);
  return captures;
}

std::vector<Pattern> parse_patterns(std::span<const EmbeddedFile> files) {
  Parser parser;
  for (const EmbeddedFile& file : files) {
    int number = 0;
    for (const auto part : std::views::split(file.text, '\n')) {
      const std::string_view line(part.begin(), part.end());
      ++number;
      try {
        parser.read(line);
      } catch (const std::out_of_range&) {
        throw std::logic_error(fmt::format("{}:{}: unknown name in {}", file.name, number, line));
      }
    }
  }
  return std::move(parser.patterns);
}

}  // namespace gpudoctor::logs
