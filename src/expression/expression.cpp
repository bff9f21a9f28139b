#include "expression/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "model/text.hpp"
#include "model/units.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::expression {
namespace {

constexpr std::size_t longest_text = 1000;

/// This is a global because muparser cannot pass state to a callback.
thread_local const std::vector<Array>* current_arrays = nullptr;

UsageError bad_expression(const std::string& text, const std::string& why) {
  return UsageError{printable(fmt::format("'{}': {}", text.substr(0, longest_text), why))};
}

double element_of(double array, double index) {
  return current_arrays->at(static_cast<std::size_t>(array)).element(index);
}

double remainder_of(double left, double right) { return std::fmod(left, right); }

bool is_in_a_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Rewrites name[index] as a call, since muparser has no arrays.
std::string with_calls(const std::string& text, const std::vector<Array>& arrays) {
  std::vector<std::string> names;
  std::ranges::transform(arrays, std::back_inserter(names), &Array::name);
  std::string result;
  for (const char c : text) {
    if (c != '[') {
      result += c == ']' ? ')' : c;
      continue;
    }
    const auto start = std::find_if_not(result.rbegin(), result.rend(), is_in_a_name).base();
    const std::string name(start, result.end());
    const auto known = std::ranges::find(names, name);
    if (known == names.end())
      throw bad_expression(text, unknown_name_message("input", name, names));
    result.replace(start, result.end(), fmt::format("_element({},", known - names.begin()));
  }
  return result;
}

void refuse_assignment(const std::string& text) {
  for (std::size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    const bool compares =
        text[at + 1] == '=' || (at > 0 && std::string_view("=<>!").find(text[at - 1]) != text.npos);
    if (!compares) throw bad_expression(text, "write == to compare");
  }
}

/// Defines every name except i, parses the text and returns its value.
double compile(mu::Parser& parser, const std::string& text, const Values& values,
               const std::vector<Array>& arrays) {
  if (text.size() > longest_text) throw bad_expression(text, "it is longer than 1,000 characters");
  refuse_assignment(text);
  try {
    parser.DefineConst("KiB", kib);
    parser.DefineConst("MiB", mib);
    parser.DefineConst("GiB", gib);
    parser.DefineFun("floor", +[](double x) { return std::floor(x); });
    parser.DefineFun("ceil", +[](double x) { return std::ceil(x); });
    parser.DefineOprt("%", remainder_of, mu::prMUL_DIV);
    if (!arrays.empty()) parser.DefineFun("_element", element_of, false);
    for (const auto& [name, value] : values) parser.DefineConst(name, value);
    parser.SetExpr(with_calls(text, arrays));
    current_arrays = &arrays;
    const double first = parser.Eval();
    if (parser.GetNumResults() != 1) throw bad_expression(text, "write numbers without commas");
    return first;
  } catch (const mu::ParserError& error) {
    if (error.GetCode() != mu::ecUNASSIGNABLE_TOKEN) throw bad_expression(text, error.GetMsg());
    std::vector<std::string> names{"KiB", "MiB", "GiB", "ceil", "floor", "min", "max"};
    for (const auto& [name, value] : values) names.insert(names.begin(), name);
    for (const Array& array : arrays) names.push_back(array.name + "[i]");
    throw bad_expression(text, unknown_name_message("name", error.GetToken(), names));
  }
}

}  // namespace

struct Formula::State {
  std::vector<Array> arrays;
  mu::Parser parser;
  double index = 0;
};

Formula::Formula(const std::string& text, const Values& values, std::vector<Array> arrays)
    : state_(std::make_unique<State>()) {
  state_->arrays = std::move(arrays);
  state_->parser.DefineVar("i", &state_->index);
  compile(state_->parser, text, values, state_->arrays);
}

Formula::Formula(Formula&&) noexcept = default;
Formula::~Formula() = default;

double Formula::operator()(std::uint64_t index) const {
  state_->index = static_cast<double>(index);
  // Calls can nest, because another formula may compute an array's elements.
  const auto* outer = std::exchange(current_arrays, &state_->arrays);
  const double value = state_->parser.Eval();
  current_arrays = outer;
  return value;
}

double evaluate(const std::string& text, const Values& values) {
  mu::Parser parser;
  const double value = compile(parser, text, values, {});
  if (!std::isfinite(value)) throw bad_expression(text, "it overflows, or divides by zero");
  return value;
}

double evaluate_size(const std::string& text, const Values& values) {
  const double value = evaluate(text, values);
  if (value >= exact_integer_limit) throw bad_expression(text, "it overflows: the limit is 2^53");
  if (value < 0) throw bad_expression(text, "it is negative");
  return value;
}

std::uint64_t evaluate_count(const std::string& text, const Values& values, std::uint64_t most) {
  const double value = evaluate_size(text, values);
  if (value != std::floor(value)) {
    throw bad_expression(text,
                         fmt::format("it is {}, and must be whole; use ceil() or floor()", value));
  }
  const auto count = static_cast<std::uint64_t>(value);
  if (count > most)
    throw bad_expression(text, fmt::format("{} overflows: the limit is {}", count, most));
  return count;
}

std::string substitute(const std::string& text, const Values& values) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool doubled = (c == '{' || c == '}') && text[at + 1] == c;
    if (doubled || c != '{') {
      result += c;
      at += doubled ? 1 : 0;
      continue;
    }
    const std::size_t close = text.find('}', at);
    if (close == std::string::npos)
      throw bad_expression(text, "a { is not closed; write {{ for a brace");
    const double value = evaluate(text.substr(at + 1, close - at - 1), values);
    if (std::abs(value) >= exact_integer_limit)
      throw bad_expression(text, "it overflows: the limit is 2^53");
    result += fmt::format("{}", value);
    at = close;
  }
  return result;
}

}  // namespace gpudoctor::expression
