#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

// Arithmetic in doubles over named values and the constants KiB, MiB and GiB. Everything here
// throws UsageError for a bad expression.

namespace gpudoctor::expression {

using Values = std::map<std::string, double>;

/// An array that an expression can read as name[index].
struct Array {
  std::string name;
  std::function<double(double index)> element;
};

/// An expression of an element's index, i.
class Formula {
 public:
  Formula(const std::string& text, const Values& values, std::vector<Array> arrays = {});
  Formula(Formula&&) noexcept;
  ~Formula();

  double operator()(std::uint64_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Accepts any finite result.
double evaluate(const std::string& text, const Values& values);

/// Rejects a result that is negative, or 2^53 and above.
double evaluate_size(const std::string& text, const Values& values);

/// Like evaluate_size, but also rejects a fraction or a result above `most`.
std::uint64_t evaluate_count(const std::string& text, const Values& values,
                             std::uint64_t most = UINT64_MAX);

/// Replaces each "{expression}" with its value, and "{{" and "}}" with a brace.
std::string substitute(const std::string& text, const Values& values);

}  // namespace gpudoctor::expression
