#include "cli/interface.hpp"

#include "model/json_fields.hpp"

namespace gpudoctor::cli {
namespace {

Json option_json(const CLI::Option& option) {
  Json names = Json::array();
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  if (option.get_positional()) names.push_back(option.get_name());
  const bool takes_value = option.get_items_expected_max() > 0;
  return {{"names", names},
          {"type", takes_value ? option.get_type_name() : ""},
          {"repeatable", option.get_expected_max() > 1},
          {"summary", option.get_description()}};
}

Json command_json(const CLI::App& command) {
  Json json{{"name", command.get_parent() != nullptr ? command.get_name() : ""},
            {"summary", command.get_description()},
            {"footer", command.get_footer()},
            {"arguments", Json::array()},
            {"commands", Json::array()}};
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_group().empty()) json["arguments"].push_back(option_json(*option));
  }
  for (const CLI::App* each : command.get_subcommands({}))
    json["commands"].push_back(command_json(*each));
  return json;
}

}  // namespace

std::string interface_json(const CLI::App& app) { return dump_json(command_json(app)) + '\n'; }

}  // namespace gpudoctor::cli
