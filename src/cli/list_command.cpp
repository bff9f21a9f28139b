#include <fmt/format.h>

#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "model/evidence_json.hpp"
#include "model/format_version.hpp"
#include "model/units.hpp"
#include "report/text_writer.hpp"
#include "runner/profiles.hpp"
#include "scenario/catalogue.hpp"

namespace gpudoctor::cli {
namespace {

std::string as_text(const std::vector<scenario::Scenario>& scenarios) {
  report::TextWriter page(style_for(stdout));
  for (const scenario::Scenario& scenario : scenarios) {
    page.gap();
    page.line(report::Colour::bold, scenario.name, ": " + scenario.summary, 3);
    for (const scenario::Parameter& parameter : scenario.parameters) {
      page.row("--set", fmt::format("{}={}  {}{}", parameter.name, parameter.default_value,
                                    parameter.description, parameter.assumed ? " (assumed)" : ""));
    }
    for (const scenario::Variant& variant : scenario.variants)
      page.row("--variant", fmt::format("{}  {}", variant.name, variant.summary));
  }
  page.gap();
  page.line(report::Colour::bold, "profiles", ": cards that run and watch can stand in for", 3);
  for (const auto& [name, device] : runner::built_in_profiles()) {
    page.row("--as", fmt::format("{}  {}, {}, compute capability {}{}", name, device.name,
                                 format_bytes(device.memory_total_bytes), device.compute_capability,
                                 device.watchdog ? ", with a watchdog" : ""));
  }
  return page.text();
}

std::string as_json(const std::vector<scenario::Scenario>& scenarios) {
  Json listing{{"schema", schema_version}, {"command", "list"}, {"scenarios", Json::array()}};
  for (const scenario::Scenario& scenario : scenarios) {
    Json entry{{"name", scenario.name},
               {"summary", scenario.summary},
               {"parameters", Json::object()},
               {"variants", Json::array()}};
    for (const scenario::Parameter& parameter : scenario.parameters) {
      const Json number = Json::parse(parameter.default_value, nullptr, false);
      entry["parameters"][parameter.name] = {
          {"default", number.is_number() ? number : Json(parameter.default_value)},
          {"description", parameter.description},
          {"assumed", parameter.assumed}};
    }
    for (const scenario::Variant& variant : scenario.variants) {
      entry["variants"].push_back(
          {{"name", variant.name}, {"summary", variant.summary}, {"expected", variant.expect}});
    }
    listing["scenarios"].push_back(entry);
  }
  for (const auto& [name, device] : runner::built_in_profiles()) listing["profiles"][name] = device;
  return dump_json(listing, 2) + '\n';
}

}  // namespace

int list_command(const CommonArguments& common) {
  refuse_outputs(common);
  const auto scenarios = scenario::built_in_scenarios();
  print(stdout, common.json ? as_json(scenarios) : as_text(scenarios));
  return exit_passed;
}

}  // namespace gpudoctor::cli
