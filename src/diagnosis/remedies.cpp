#include "diagnosis/remedies.hpp"

#include <algorithm>
#include <stdexcept>

#include "diagnosis/diagnose.hpp"
#include "model/ini.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {

std::span<const EmbeddedFile> remedy_files();

std::vector<Remedy> parse_remedies(std::span<const EmbeddedFile> files) {
  std::vector<Remedy> all;
  const auto start = [&](std::string_view id) {
    if (all.emplace_back(Remedy{find_cause(id)}).cause == nullptr) throw std::out_of_range("cause");
  };
  const auto add = [&](std::string_view key, std::string_view value) {
    Remedy& remedy = all.at(all.size() - 1);
    if (key == "when") {
      for (const std::string_view word : split(value, ' ')) remedy.conditions.emplace_back(word);
    } else if (key == "fix") {
      remedy.fix = value;
    } else {
      throw std::out_of_range("key");
    }
  };
  read_ini(files, {start, add});
  return all;
}

std::span<const Remedy> built_in_remedies() {
  static const std::vector<Remedy> all = parse_remedies(remedy_files());
  return all;
}

std::optional<std::string> find_remedy(const Cause& cause,
                                       const std::function<bool(std::string_view)>& holds,
                                       std::span<const Remedy> remedies) {
  const Remedy* best = nullptr;
  for (const Remedy& remedy : remedies) {
    if (remedy.cause != &cause || !std::ranges::all_of(remedy.conditions, holds)) continue;
    if (best == nullptr || remedy.conditions.size() > best->conditions.size()) best = &remedy;
  }
  return best != nullptr ? std::optional(best->fix) : std::nullopt;
}

}  // namespace gpudoctor::diagnosis
