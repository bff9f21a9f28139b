#include "scenario/kernel_file.hpp"

#include "scenario/section.hpp"
#include "single_kernel/element.hpp"

namespace gpudoctor::scenario {
namespace {

Section kernel_section(const Json& json, const std::string& place) {
  return {json,
          place,
          {"source", "name", "options", "grid", "block", "shared_bytes", "opt_in", "arguments",
           "guessed"}};
}

std::optional<StatedValues> read_values(const Section& argument, const char* key,
                                        const Strings& keys) {
  if (!argument.has(key)) return {};
  if (!argument[key].is_object()) {
    const std::string text = argument.expression(key);
    return text.ends_with(".npy") ? StatedValues{.file = text} : StatedValues{.formula = text};
  }
  const Section section(argument[key], argument.place_of(key), keys);
  if (std::ranges::count_if(std::array{"ramp", "random", "file", "variant"},
                            [&](const char* kind) { return section.has(kind); }) != 1)
    section.refuse("", fmt::format("expected one of: {}", fmt::join(keys, ", ")));
  StatedValues values{.file = section.optional<std::string>("file"),
                      .variant = section.optional<std::string>("variant"),
                      .seed = section.expression("seed", "0"),
                      .whole = section.optional<bool>("whole")};
  if (section.has("ramp")) {
    const Strings ramp = section.expressions("ramp", 2, 2);
    values.formula = fmt::format("({}) + ({}) * i", ramp[0], ramp[1]);
  } else if (section.has("random")) {
    const Strings range = section.expressions("random", 2, 2);
    values.random = {range[0], range[1]};
  } else {
    section.require(section.has("file") ? "file" : "variant");
  }
  return values;
}

std::string read_type(const Section& section) {
  auto type = section.optional<std::string>("type");
  if (type.empty()) return type;
  if (const single_kernel::Element* element = single_kernel::element_named(type))
    return std::string(element->name);
  Strings known;
  for (const single_kernel::Element& element : single_kernel::elements())
    known.emplace_back(element.name);
  section.refuse("type", unknown_name_message("type", type, known));
}

StatedArgument read_argument(const Json& json, const std::string& place) {
  const Section section(json, place,
                        {"name", "type", "value", "count", "fill", "check", "tolerance"});
  StatedArgument argument{section.required<std::string>("name"),
                          read_type(section),
                          section.expression("value"),
                          section.expression("count"),
                          read_values(section, "fill", {"ramp", "random", "file", "seed", "whole"}),
                          read_values(section, "check", {"file", "variant"}),
                          section.optional<std::optional<double>>("tolerance")};
  const bool is_buffer = section.has("count") || argument.fill || argument.check;
  if (is_buffer == section.has("value"))
    section.refuse("", "expected either 'value', for a scalar, or 'count', for a buffer");
  const auto has_file = [](const auto& values) { return values && !values->file.empty(); };
  if (is_buffer && !has_file(argument.fill) && !has_file(argument.check)) section.require("count");
  if (argument.tolerance && (*argument.tolerance < 0 || !argument.check))
    section.refuse("tolerance", "expected a number from 0 up, beside a 'check'");
  return argument;
}

std::vector<StatedArgument> read_arguments(const Section& kernel) {
  std::vector<StatedArgument> all;
  if (!kernel.has("arguments")) return all;
  if (!kernel["arguments"].is_array())
    kernel.refuse("arguments", "expected a list, in the order of the kernel's parameters");
  for (const Json& json : kernel["arguments"]) {
    const std::string key = fmt::format("arguments/{}", all.size());
    StatedArgument argument = read_argument(json, kernel.place_of(key));
    if (std::ranges::find(all, argument.name, &StatedArgument::name) != all.end())
      kernel.refuse(key, fmt::format("the name '{}' is taken", argument.name));
    all.push_back(std::move(argument));
  }
  return all;
}

/// An object changes the named arguments key by key; a list replaces them all.
void change_arguments(Json& arguments, const Section& changes) {
  if (!changes["arguments"].is_object() || !arguments.is_array()) {
    arguments = changes["arguments"];
    return;
  }
  Strings names;
  for (const Json& argument : arguments) names.push_back(argument["name"].get<std::string>());
  for (const auto& [name, change] : changes["arguments"].items()) {
    changes.require_known("arguments", "argument", name, names);
    if (!change.is_object()) changes.refuse("arguments/" + name, "expected an object");
    arguments[std::ranges::find(names, name) - names.begin()].update(change);
  }
}

std::array<std::string, 3> read_shape(const Section& kernel, const char* key) {
  Strings axes = kernel.expressions(key, 1, 3);
  axes.resize(3, "1");
  return {axes[0], axes[1], axes[2]};
}

}  // namespace

Kernel read_kernel(const Json& shared, const Json& changes, const std::string& variant_place) {
  Json merged = shared.is_null() ? Json::object() : shared;
  std::string place = "/kernel";
  read_arguments(kernel_section(merged, place));
  if (!changes.is_null()) {
    place = variant_place + place;
    const Section section = kernel_section(changes, place);
    for (const auto& [key, value] : changes.items()) {
      if (key == "arguments") {
        change_arguments(merged[key], section);
      } else {
        merged[key] = value;
      }
    }
  }
  const Section section = kernel_section(merged, place);
  return {place,
          section.required<std::string>("source"),
          section.optional<std::string>("name"),
          section.optional<Strings>("options"),
          read_shape(section, "grid"),
          read_shape(section, "block"),
          section.expression("shared_bytes", "0"),
          section.optional<bool>("opt_in"),
          read_arguments(section),
          section.optional<bool>("guessed")};
}

}  // namespace gpudoctor::scenario
