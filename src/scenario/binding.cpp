#include "scenario/binding.hpp"

#include <cmath>

#include "model/units.hpp"
#include "scenario/section.hpp"
#include "single_kernel/contents.hpp"
#include "single_kernel/npy.hpp"

namespace gpudoctor::scenario {
namespace {

using expression::evaluate;
using expression::evaluate_count;
using single_kernel::Element;

void check_count(const Kernel& kernel, const single_kernel::Signature& signature) {
  if (!signature.parameters || signature.parameters->size() == kernel.arguments.size()) return;
  Strings types;
  for (const single_kernel::Parameter& parameter : *signature.parameters)
    types.push_back(parameter.type);
  throw UsageError(printable(fmt::format(
      "{} takes {} ({}), and is given {}", bare_name(signature.name),
      counted(types.size(), "argument"), fmt::join(types, ", "), kernel.arguments.size())));
}

/// Whether the stated type fits the declared one. A pointer to bytes or to void fits any type.
bool agrees(const Element& stated, const single_kernel::Parameter& parameter, bool is_buffer) {
  const Element* declared = parameter.element;
  if (is_buffer && (declared == nullptr || declared->bytes == 1 ||
                    parameter.kind == single_kernel::Parameter::either))
    return true;
  if (declared == nullptr) return false;
  if (parameter.sign_is_known) return &stated == declared;
  return stated.bytes == declared->bytes && stated.is_integer == declared->is_integer;
}

const Element& element_of(const StatedArgument& argument, const single_kernel::Parameter* parameter,
                          const Values& values) {
  const bool is_buffer = argument.value.empty();
  const Element* stated = single_kernel::element_named(argument.type);
  if (parameter == nullptr) {
    if (stated == nullptr) throw UsageError("give its 'type'; the kernel's file does not say it");
    return *stated;
  }
  const auto refuse = [&](const std::string& why) {
    return UsageError(printable(
        fmt::format("the kernel takes {} for '{}': {}", parameter->type, argument.name, why)));
  };
  if (!is_buffer && parameter->kind == single_kernel::Parameter::pointer) {
    if (evaluate(argument.value, values) != 0)
      throw refuse("give a 'count', or the value 0 for null");
    return *single_kernel::element_named("uint64");
  }
  if (parameter->kind == single_kernel::Parameter::scalar) {
    if (is_buffer) throw refuse("give a 'value', not a buffer");
    if (parameter->element == nullptr && stated != nullptr) return *stated;  // an enumeration, say
    if (parameter->element == nullptr) throw refuse("give its 'type'; a struct needs a command");
  }
  if (is_buffer && parameter->is_const && !argument.fill) throw refuse("an input needs a 'fill'");
  if (stated != nullptr) {
    if (!agrees(*stated, *parameter, is_buffer))
      throw refuse("the 'type' given is " + argument.type);
    return *stated;
  }
  if (parameter->element == nullptr ||
      (is_buffer && parameter->kind == single_kernel::Parameter::either))
    throw refuse("give the 'type' of its elements, such as float32");
  return *parameter->element;
}

double scalar_value(const StatedArgument& argument, const Element& element, const Values& values) {
  const double value = evaluate(argument.value, values);
  const bool fits = element.is_integer
                        ? value == std::floor(value) && std::abs(value) < exact_integer_limit &&
                              element.holds(value)
                        : std::isfinite(element.rounded(value));
  if (fits) return value;
  throw UsageError(printable(fmt::format("'{}' is {}, which overflows or does not fit in {}",
                                         argument.name, value, element.name)));
}

std::optional<single_kernel::Source> source_of(const std::optional<StatedValues>& stated,
                                               const Scenario& scenario, const Element& element,
                                               const Values& values) {
  if (!stated || !stated->variant.empty()) return {};
  if (!stated->file.empty())
    return single_kernel::Source{.npy_file = scenario.folder / stated->file};
  if (!stated->random) return single_kernel::Source{.formula = stated->formula};
  const single_kernel::RandomRange range{
      evaluate((*stated->random)[0], values), evaluate((*stated->random)[1], values),
      stated->whole || element.is_integer, evaluate_count(stated->seed, values)};
  if (range.least > range.most || !element.holds(range.least) || !element.holds(range.most)) {
    throw UsageError(
        fmt::format("the random range from {} to {} is backwards, or does not fit in {}",
                    range.least, range.most, element.name));
  }
  return single_kernel::Source{.random = range};
}

single_kernel::Argument bind_argument(const StatedArgument& stated,
                                      const single_kernel::Parameter* parameter,
                                      const Scenario& scenario, const Values& values) {
  const Element& element = element_of(stated, parameter, values);
  single_kernel::Argument argument{.name = stated.name,
                                   .type = std::string(element.name),
                                   .tolerance = stated.tolerance,
                                   .is_const = parameter != nullptr && parameter->is_const};
  if (!stated.value.empty()) {
    argument.value = scalar_value(stated, element, values);
    return argument;
  }
  argument.fill = source_of(stated.fill, scenario, element, values);
  argument.check = source_of(stated.check, scenario, element, values);
  if (stated.count.empty()) {
    const bool filled_from_file = argument.fill && !argument.fill->npy_file.empty();
    argument.count =
        single_kernel::NpyFile((filled_from_file ? argument.fill : argument.check)->npy_file)
            .layout()
            .count;
  } else {
    argument.count = evaluate_count(
        stated.count, values, static_cast<std::uint64_t>(exact_integer_limit) / element.bytes);
  }
  return argument;
}

/// Evaluates the first and last elements, so that an index out of range is refused before the run.
void try_ends(const single_kernel::Contents& contents, const single_kernel::Argument& buffer) {
  contents(0);
  contents(buffer.count - 1);
}

}  // namespace

single_kernel::LaunchTask bind(const Scenario& scenario, const Kernel& kernel,
                               const single_kernel::Signature& signature, const Values& values) {
  const auto at = [&](const std::string& key, auto work) {
    return at_place(fmt::format("at {}/{}", kernel.place, key), work);
  };
  const auto size = [&](const char* key, const std::string& text) {
    return at(key, [&] { return evaluate_count(text, values, UINT32_MAX); });
  };
  single_kernel::LaunchTask task{
      .symbol = signature.symbol,
      .shared_bytes = size("shared_bytes", kernel.shared_bytes),
      .opt_in = kernel.opt_in,
      .matches_signature = signature.parameters &&
                           std::ranges::all_of(*signature.parameters,
                                               [](const single_kernel::Parameter& parameter) {
                                                 return parameter.element != nullptr ||
                                                        parameter.kind ==
                                                            single_kernel::Parameter::pointer;
                                               }),
      .values = values};
  for (std::size_t axis = 0; axis < task.grid.size(); ++axis) {
    task.grid.at(axis) = size("grid", kernel.grid.at(axis));
    task.block.at(axis) = size("block", kernel.block.at(axis));
  }
  if (signature.symbol.empty()) return task;  // it could not be compiled here

  at("arguments", [&] { check_count(kernel, signature); });
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const single_kernel::Parameter* parameter =
        signature.parameters ? &(*signature.parameters)[i] : nullptr;
    task.arguments.push_back(at(fmt::format("arguments/{}", i), [&] {
      return bind_argument(kernel.arguments[i], parameter, scenario, values);
    }));
  }
  for (const bool fills : {true, false}) {
    for (std::size_t i = 0; i < task.arguments.size(); ++i) {
      const single_kernel::Argument& buffer = task.arguments[i];
      if (buffer.count == 0 || !(fills ? buffer.fill : buffer.check)) continue;
      at(fmt::format("arguments/{}/{}", i, fills ? "fill" : "check"), [&] {
        try_ends(fills ? single_kernel::initial_contents(task, buffer)
                       : single_kernel::expected_contents(task, buffer),
                 buffer);
      });
    }
  }
  return task;
}

}  // namespace gpudoctor::scenario
