#include "scenario/request.hpp"

#include <cctype>
#include <cmath>
#include <ranges>

#include "model/units.hpp"
#include "scenario/section.hpp"

namespace gpudoctor::scenario {
namespace {

double parse_value(std::string_view text) {
  const bool has_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0;
  return has_unit ? static_cast<double>(parse_bytes(text)) : parse_number(text);
}

std::pair<std::string, std::string_view> split_setting(std::string_view option,
                                                       const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw UsageError(fmt::format("{} takes key=value, not '{}'", option, printable(text)));
  return {text.substr(0, equals), std::string_view(text).substr(equals + 1)};
}

void add_point(std::vector<double>& values, double value) {
  if (values.size() == most_sweep_points) throw UsageError("it has more than 1,000 points");
  values.push_back(value);
}

void add_range(std::vector<double>& values, std::string_view text, std::size_t dots) {
  const std::size_t colon = std::min(text.find(':', dots), text.size());
  const double first = parse_value(text.substr(0, dots));
  const double last = parse_value(text.substr(dots + 2, colon - dots - 2));
  const std::string_view stated = colon < text.size() ? text.substr(colon + 1) : "1";
  const bool multiplies = stated.starts_with('x') || stated.starts_with('*');
  const double step = parse_value(stated.substr(multiplies ? 1 : 0));
  if (first > last || step <= (multiplies ? 1 : 0) || (multiplies && first == 0))
    throw UsageError(fmt::format("the range '{}' does not go upwards", printable(text)));
  for (int n = 0;; ++n) {
    double value = multiplies ? first * std::pow(step, n) : first + step * n;
    // Rounding makes three steps of 0.1 give 0.3, and not 0.30000000000000004.
    if (value != std::floor(value)) value = std::stod(fmt::format("{:.12g}", value));
    if (value > last) return;
    add_point(values, value);
  }
}

Sweep parse_sweep(const std::string& text) {
  const auto named = split_setting("--sweep", text);
  Sweep sweep{named.first};
  at_place("--sweep " + named.first, [&] {
    for (const auto part : std::views::split(named.second, ',')) {
      const std::string_view item(part.begin(), part.end());
      if (item.size() == 3 && item.starts_with('0') && item[1] != '.')
        throw UsageError("commas separate the values; write 10000 or 10_000");
      if (const std::size_t dots = item.find(".."); dots != std::string_view::npos) {
        add_range(sweep.values, item, dots);
      } else {
        add_point(sweep.values, parse_value(item));
      }
    }
    if (sweep.values.empty()) throw UsageError("it has no values");
  });
  return sweep;
}

}  // namespace

bool Request::wants(const std::string& variant) const {
  return variants.empty() || std::ranges::find(variants, variant) != variants.end();
}

Values parse_settings(std::span<const std::string> settings) {
  Values values;
  for (const std::string& setting : settings) {
    const auto named = split_setting("--set", setting);
    values[named.first] =
        at_place("--set " + named.first, [&] { return parse_value(named.second); });
  }
  return values;
}

std::vector<Sweep> parse_sweeps(std::span<const std::string> texts) {
  std::vector<Sweep> sweeps;
  for (const std::string& text : texts) sweeps.push_back(parse_sweep(text));
  at_place("--sweep", [&] { check_sweeps(sweeps); });
  return sweeps;
}

}  // namespace gpudoctor::scenario
