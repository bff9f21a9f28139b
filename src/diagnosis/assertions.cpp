#include "diagnosis/assertions.hpp"

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <vector>

#include "diagnosis/facts.hpp"
#include "model/ini.hpp"
#include "model/text.hpp"

namespace gpudoctor::diagnosis {

std::span<const EmbeddedFile> assertion_files();

namespace {

using Words = std::vector<std::string>;

struct Entry {
  Words texts, kernels;
  std::vector<Words> calls;  ///< each is the name to show, and then its other names
  bool needs_call = false;
  std::string summary, fix;
};

std::vector<Entry> read_entries() {
  std::vector<Entry> all;
  const auto add = [&](std::string_view key, std::string_view value) {
    Entry& entry = all.at(all.size() - 1);
    if (key == "text" || key == "kernel") {
      (key == "text" ? entry.texts : entry.kernels).emplace_back(value);
    } else if (key == "call") {
      const auto names = split(value, ' ');
      entry.calls.emplace_back(names.begin(), names.end());
    } else if (key == "needs_call") {
      entry.needs_call = true;
    } else if (key == "summary" || key == "fix") {
      (key == "summary" ? entry.summary : entry.fix) = value;
    } else {
      throw std::out_of_range("key");
    }
  };
  read_ini(assertion_files(), {[&](std::string_view) { all.emplace_back(); }, add});
  return all;
}

/// A line of source can name several calls, so it counts only if the frames name none.
enum class Clue { frames, source };

bool frames_show(const Site& site, const std::string& call) {
  for (const Frame& frame : site.stack) {
    if (frame.owner != owner::framework) continue;
    const std::string_view function = bare_name(frame.function);
    if (function == call || (!frame.is_python() && function.starts_with(call + '_'))) return true;
  }
  return false;
}

bool source_shows(std::string_view source, const std::string& call) {
  const std::size_t at = source.find(call + '(');
  if (at == std::string_view::npos) return false;
  return at == 0 ||
         (std::isalnum(static_cast<unsigned char>(source[at - 1])) == 0 && source[at - 1] != '_');
}

/// Returns null if the launch shows none of the entry's calls.
const std::string* call_in(const Entry& entry, const Launch* launch, Clue clue) {
  const auto location = launch != nullptr ? location_of(*launch) : std::nullopt;
  if (!location) return nullptr;
  for (const Words& names : entry.calls) {
    const auto is_shown = [&](const std::string& name) {
      return clue == Clue::frames ? frames_show(location->site, name)
                                  : source_shows(location->site.source, name);
    };
    if (std::ranges::any_of(names, is_shown)) return &names.front();
  }
  return nullptr;
}

/// The suspects in which the assertion can have failed, as far as their names tell.
std::vector<const Launch*> fitting(const Entry& entry, std::string_view printed,
                                   std::span<const Launch> suspects) {
  std::vector<const Launch*> all;
  for (const Launch& launch : suspects) {
    const std::string_view name = bare_name(launch.kernel);
    if (suspects.size() == 1 || contains_any(launch.kernel, entry.kernels) ||
        (!name.empty() && contains(printed, name)))
      all.push_back(&launch);
  }
  return all;
}

std::optional<AssertionMeaning> match(const Entry& entry, std::string_view printed,
                                      std::span<const Launch> suspects, Clue clue) {
  if (!printed.empty() && !contains_any(printed, entry.texts)) return {};
  auto launches = fitting(entry, printed, suspects);
  // Among several suspects, a name that fits may be an innocent kernel's.
  const bool kernel_fits =
      contains_any(printed, entry.kernels) ||
      (suspects.size() == 1 && contains_any(suspects.front().kernel, entry.kernels));
  if (!entry.kernels.empty() && !kernel_fits) return {};
  const bool needs_call = entry.needs_call || (printed.empty() && entry.kernels.empty());
  const Launch* only = launches.size() == 1 ? launches.front() : nullptr;
  if (needs_call) {
    // Every launch that fits must agree on the call.
    const auto shows = [&](const Launch* each) { return call_in(entry, each, clue) != nullptr; };
    if (launches.empty() || !std::ranges::all_of(launches, shows)) return {};
  } else if (clue == Clue::frames) {
    return {};
  }
  const Launch* sample = launches.empty() ? nullptr : launches.front();
  const std::string* call = call_in(entry, sample, Clue::frames);
  if (call == nullptr) call = call_in(entry, sample, Clue::source);
  if (call == nullptr && !entry.calls.empty()) call = &entry.calls.front().front();
  const auto [before, after] = split_once(entry.summary, "{call}");
  const bool names_call = before.size() != entry.summary.size() && call != nullptr;
  return AssertionMeaning{
      names_call ? std::string(before) + *call + std::string(after) : entry.summary, entry.fix,
      suspects.size() > 1 ? only : nullptr};
}

}  // namespace

std::optional<AssertionMeaning> meaning_of_assertion(std::string_view printed,
                                                     std::span<const Launch> suspects) {
  static const std::vector<Entry> entries = read_entries();
  if (printed.empty() && suspects.size() != 1) return {};
  for (const Clue clue : {Clue::frames, Clue::source}) {
    for (const Entry& entry : entries) {
      if (auto meaning = match(entry, printed, suspects, clue)) return meaning;
    }
  }
  return {};
}

}  // namespace gpudoctor::diagnosis
