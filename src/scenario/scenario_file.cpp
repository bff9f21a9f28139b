#include <cmath>
#include <set>

#include "diagnosis/diagnose.hpp"
#include "logs/whole.hpp"
#include "model/format_version.hpp"
#include "model/units.hpp"
#include "scenario/kernel_file.hpp"
#include "scenario/section.hpp"

namespace gpudoctor::scenario {
namespace {

/// The JSON library searches an object's keys one by one, so many more would be slow to read.
constexpr std::size_t most_members = 256;

/// The JSON library would keep the last of two equal keys, and say nothing.
void check_members(const std::string& text) {
  std::vector<std::set<std::string>> objects;
  const auto check = [&](int depth, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::object_start) objects.emplace_back();
    if (event == Json::parse_event_t::object_end) objects.pop_back();
    if (depth > 64) throw UsageError("it is nested more than 64 deep");
    if (event != Json::parse_event_t::key) return true;
    if (!objects.back().insert(value.get<std::string>()).second)
      throw UsageError(printable(fmt::format("the key {} is given twice", dump_json(value))));
    if (objects.back().size() > most_members) throw UsageError("an object has more than 256 keys");
    return true;
  };
  std::ignore = Json::parse(text, check, true, true);
}

Parameter read_parameter(const std::string& name, const Json& stated) {
  const Json json = stated.is_object() ? stated : Json{{"default", stated}};
  const Section section(json, "/parameters/" + name,
                        {"default", "description", "min", "max", "assumed", "real"});
  const auto is_in_a_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name == "i" || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_in_a_name))
    section.refuse("", "expected a name of letters, digits and _, other than i");
  section.require("default");
  const bool has_fraction =
      json["default"].is_number() && std::fmod(json["default"].get<double>(), 1) != 0;
  return {name,
          section.expression("default"),
          section.optional<std::string>("description"),
          section.optional<std::optional<double>>("min"),
          section.optional<std::optional<double>>("max"),
          section.optional<bool>("assumed"),
          section.optional<bool>("real", has_fraction)};
}

void read_settings(const Section& section, const Scenario& scenario, Variant& variant) {
  Strings parameters;
  for (const Parameter& parameter : scenario.parameters) parameters.push_back(parameter.name);
  variant.set = section.optional<Values>("set");
  for (const auto& [name, value] : variant.set)
    section.require_known("set", "parameter", name, parameters);
  for (const auto& [name, values] :
       section.optional<std::map<std::string, std::vector<double>>>("sweep")) {
    section.require_known("sweep", "parameter", name, parameters);
    if (values.empty() || values.size() > most_sweep_points)
      section.refuse("sweep", "expected 1 to 1,000 values for each parameter");
    variant.sweeps.push_back({name, values});
  }
  at_place("at " + section.place_of("sweep"), [&] { check_sweeps(variant.sweeps); });
}

std::optional<std::uint64_t> read_count(const Section& section, const char* key, double least) {
  const auto count = section.optional<std::optional<double>>(key);
  if (!count) return {};
  if (*count < least || *count > most_repeats || *count != std::floor(*count))
    section.refuse(key, fmt::format("expected a whole number from {} to 1,000", least));
  return static_cast<std::uint64_t>(*count);
}

Variant read_variant(const Json& json, const Scenario& scenario, const Section& top) {
  const std::string place = fmt::format("/variants/{}", scenario.variants.size());
  const Section section(json, place,
                        {"name", "summary", "command", "kernel", "set", "sweep", "guard",
                         "free_memory", "expect", "allow", "fixes"});
  Variant variant{.name = section.required<std::string>("name"),
                  .summary = section.optional<std::string>("summary"),
                  .free_memory = section.expression("free_memory", top.expression("free_memory")),
                  .expect = section.optional<Strings>("expect"),
                  .allow = section.optional<Strings>("allow"),
                  .fixes = section.optional<std::string>("fixes")};
  if (section.has("command") ? section.has("kernel") : !section.has("kernel") && !top.has("kernel"))
    section.refuse("", "expected either a 'command' or a 'kernel'");
  if (section.has("command")) {
    if (section["command"].is_string())
      section.refuse("command", "expected a list of words; no shell reads it");
    variant.command = section.required<Strings>("command");
  } else {
    variant.kernel =
        read_kernel(top.optional<Json>("kernel"), section.optional<Json>("kernel"), place);
  }
  variant.guard = section.optional<bool>("guard", variant.kernel.has_value());
  read_settings(section, scenario, variant);
  for (const std::string& id : variant.expect)
    section.require_known("expect", "cause", id, diagnosis::cause_ids());
  for (const std::string& id : variant.allow)
    section.require_known("allow", "cause", id, diagnosis::cause_ids());
  Strings earlier;
  for (const Variant& other : scenario.variants) earlier.push_back(other.name);
  if (std::ranges::find(earlier, variant.name) != earlier.end())
    section.refuse("name", fmt::format("the name '{}' is taken", variant.name));
  if (!variant.fixes.empty())
    section.require_known("fixes", "earlier variant", variant.fixes, earlier);
  return variant;
}

Scenario read_json(const Json& json) {
  if (json.contains("version") && json["version"].is_number())
    refuse_newer_format("it", json["version"].get<double>(), scenario_version);
  const Section top(
      json, "",
      {"$schema", "version", "name", "summary", "background", "parameters", "free_memory",
       "deadline", "calibrate", "kernel", "variants", "warmup", "repeats"});
  if (top.required<double>("version") != scenario_version) top.refuse("version", "expected 1");
  Scenario scenario{.name = top.optional<std::string>("name"),
                    .summary = top.optional<std::string>("summary"),
                    .background = top.optional<Strings>("background"),
                    .repetition = {read_count(top, "warmup", 0), read_count(top, "repeats", 1)},
                    .calibrate = top.optional<Strings>("calibrate")};
  if (const std::string deadline = top.expression("deadline"); !deadline.empty())
    scenario.deadline_ms = at_place("at /deadline", [&] { return parse_duration_ms(deadline); });
  const auto parameters = top.optional<Json>("parameters", Json::object());
  if (!parameters.is_object()) top.refuse("parameters", "expected an object");
  for (const auto& [name, parameter] : parameters.items())
    scenario.parameters.push_back(read_parameter(name, parameter));
  const auto variants = top.has("kernel") && !top.has("variants")
                            ? Json::array_t{Json{{"name", "as-written"}}}
                            : top.required<Json::array_t>("variants");
  if (variants.size() > most_members) top.refuse("variants", "expected at most 256");
  for (const Json& variant : variants)
    scenario.variants.push_back(read_variant(variant, scenario, top));
  return scenario;
}

}  // namespace

void check_sweeps(const std::vector<Sweep>& sweeps) {
  std::set<std::string> names;
  std::vector<std::size_t> counts;
  double points = 1;
  for (const Sweep& sweep : sweeps) {
    if (!names.insert(sweep.parameter).second) {
      throw UsageError(printable(fmt::format(
          "{0} is given twice; list all its values in one, as in {0}=1,2,3", sweep.parameter)));
    }
    counts.push_back(std::set(sweep.values.begin(), sweep.values.end()).size());
    points *= static_cast<double>(counts.back());
  }
  if (points <= most_sweep_points) return;
  throw UsageError(fmt::format("{} values make more than 1,000 points; sweep fewer values",
                               fmt::join(counts, " x ")));
}

Scenario parse_scenario(const std::string& text) {
  try {
    check_members(text);
    return read_json(parse_json(text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw UsageError(printable(message.substr(message.find("] ") + 2, 300)));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

Scenario read_scenario(const std::filesystem::path& file) {
  const std::string text = logs::read_whole(logs::Input(file), file.string(), mib);
  Scenario scenario = at_place(file.string(), [&] { return parse_scenario(text); });
  scenario.folder = std::filesystem::absolute(file).parent_path();
  scenario.shown_file = file;
  if (scenario.name.empty()) scenario.name = file.stem();
  return scenario;
}

std::vector<std::filesystem::path> files_named_by(const Scenario& scenario) {
  Strings names = scenario.calibrate;
  for (const Variant& variant : scenario.variants) {
    std::ranges::copy(variant.command, std::back_inserter(names));
    if (!variant.kernel) continue;
    names.push_back(variant.kernel->source);
    for (const StatedArgument& argument : variant.kernel->arguments) {
      if (argument.fill) names.push_back(argument.fill->file);
      if (argument.check) names.push_back(argument.check->file);
    }
  }
  std::vector<std::filesystem::path> files;
  for (const std::string& name : names) files.push_back(scenario.folder / name);
  return files;
}

}  // namespace gpudoctor::scenario
