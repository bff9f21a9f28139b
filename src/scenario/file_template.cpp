#include "scenario/file_template.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/json_fields.hpp"
#include "model/text.hpp"

namespace gpudoctor::scenario {
namespace {

using single_kernel::Parameter;

/// The file's own parameter, and a kernel's arguments, may share a name.
constexpr const char* size = "n";

struct Contents {
  const single_kernel::Element* element = nullptr;  ///< null where only the compiler knows
  int lanes = 1;
  bool must_be_stated = false;
};

Contents contents_of(const Parameter& parameter) {
  const single_kernel::Element* guess = single_kernel::element_named("float32");
  if (parameter.kind == Parameter::either) return {guess, 1, true};
  if (parameter.element != nullptr || parameter.kind == Parameter::scalar)
    return {parameter.element};
  std::string base = parameter.type.substr(parameter.type.rfind(' ') + 1);
  base.erase(base.find('*'));
  if (base == "void") return {guess, 1, true};
  // A vector, such as uint4, is so many elements of its base type.
  if (base.size() < 2 || base.back() < '1' || base.back() > '4') return {};
  const int lanes = base.back() - '0';
  base.pop_back();
  const single_kernel::Element* element =
      single_kernel::element_named(base.starts_with('u') ? "unsigned " + base.substr(1) : base);
  return element != nullptr ? Contents{element, lanes, true} : Contents{};
}

std::string entry_for(const Parameter& parameter, std::size_t position) {
  const std::string name =
      parameter.name.empty() ? fmt::format("argument{}", position) : parameter.name;
  std::string entry = fmt::format(R"({{ "name": {})", dump_json(name));
  const auto [element, lanes, must_be_stated] = contents_of(parameter);
  if (must_be_stated) entry += fmt::format(R"(, "type": "{}")", element->name);
  const bool counts = element != nullptr && element->is_integer && element->bytes >= 4;
  if (parameter.kind == Parameter::scalar)
    return entry + fmt::format(R"(, "value": {} }})", counts ? dump_json(size) : "1");
  entry += fmt::format(R"(, "count": "{}{}")", lanes > 1 ? fmt::format("{} * ", lanes) : "", size);
  if (!parameter.is_const) return entry + R"(, "fill": 0 })";
  return entry + fmt::format(R"(, "fill": {{ "random": [0, {}], "seed": {} }} }})",
                             counts ? dump_json(std::string(size) + " - 1") : "1", position);
}

std::string instance_of(const single_kernel::Signature& kernel) {
  std::vector<std::string> arguments;
  arguments.reserve(kernel.template_takes_type.size());
  for (const bool takes_type : kernel.template_takes_type)
    arguments.emplace_back(takes_type ? "float" : "1");
  return arguments.empty() ? kernel.name
                           : fmt::format("{}<{}>", kernel.name, fmt::join(arguments, ", "));
}

}  // namespace

std::string scenario_template(const single_kernel::Signature& kernel, const std::string& source) {
  std::string arguments =
      kernel.parameters
          ? ""
          : R"(      // This file does not say what the kernel takes. List each argument with its "type".)"
            "\n";
  const auto parameters = kernel.parameters.value_or(std::vector<Parameter>{});
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (std::ranges::count(parameters[i].type, '*') > 1)
      arguments +=
          "      // Only host code can fill a table of pointers: use a \"command\" instead.\n";
    arguments += fmt::format("      {}{}  // {}\n", entry_for(parameters[i], i + 1),
                             i + 1 < parameters.size() ? "," : "", printable(parameters[i].type));
  }
  return fmt::format(R"json({{
  "version": 1,
  // Sizes are expressions of these. Try others with --set n=5000 or --sweep n=1..1e6:x10.
  "parameters": {{ "{0}": 1024 }},
  "kernel": {{
    "source": {1},
    "name": {2},
    "grid": "ceil({0} / 256)",
    "block": 256,
    // These counts and values are guesses: put in what your program passes.
    // Take "fill" off an output to learn which elements no thread wrote,
    // and give it a "check" such as "2 * x[i]" to have its values compared.
    "arguments": [
{3}    ]
  }}
}}
)json",
                     size, dump_json(source), dump_json(instance_of(kernel)), arguments);
}

}  // namespace gpudoctor::scenario
