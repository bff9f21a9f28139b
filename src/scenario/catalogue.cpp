#include "scenario/catalogue.hpp"

#include <algorithm>

#include "logs/whole.hpp"
#include "model/text.hpp"
#include "model/usage_error.hpp"
#include "supervisor/installation.hpp"

namespace gpudoctor::scenario {
namespace {

namespace fs = std::filesystem;

fs::path built_in_folder() { return supervisor::Installation::of_this_program().scenarios(); }

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(built_in_folder(), missing))
    names.push_back(entry.path().filename());
  if (names.empty())
    throw UsageError("the built-in scenarios are missing from " +
                     printable(built_in_folder().string()));
  std::ranges::sort(names);
  return names;
}

Scenario read_built_in(const std::string& name) {
  Scenario scenario = read_scenario(built_in_folder() / name / "scenario.json");
  scenario.shown_file = fs::path("scenarios") / name / "scenario.json";
  scenario.built_in = true;
  return scenario;
}

}  // namespace

std::vector<Scenario> built_in_scenarios() {
  std::vector<Scenario> all;
  for (const std::string& name : built_in_names()) all.push_back(read_built_in(name));
  return all;
}

Scenario find_scenario(const std::string& name_or_file) {
  if (name_or_file.find_first_of("/.") != std::string::npos) return read_scenario(name_or_file);
  const auto names = built_in_names();
  if (std::ranges::find(names, name_or_file) == names.end())
    throw UsageError(unknown_name_message("scenario", name_or_file, names));
  return read_built_in(name_or_file);
}

Recording bundled_recording(const Scenario& scenario) {
  const std::string file = scenario.folder / "recording.jsonl";
  Recording recording = parse_recording(logs::read_whole(logs::Input(file), file, 256 * mib));
  std::erase_if(recording.scenarios,
                [&](const ScenarioRecord& record) { return record.name != scenario.name; });
  if (recording.scenarios.empty() || !recording.damage.empty()) {
    throw UsageError(printable(file + " is not a whole recording of " + scenario.name));
  }
  return recording;
}

}  // namespace gpudoctor::scenario
