#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace gpudoctor::single_kernel {

/// Wide enough for every value of every element type.
using Number = long double;

/// The type of a scalar, or of a buffer's elements.
struct Element {
  std::string_view name;  ///< "float32"
  std::string_view npy;   ///< "f4", or empty
  std::size_t bytes;
  bool is_integer;
  Number least, most;
  double tolerance;  ///< relative; used when a result cannot be exact
  Number (*load)(const void* from);
  /// Rounds as a cast does. An integer must fit.
  void (*store)(void* to, Number value);

  [[nodiscard]] bool holds(Number value) const {
    return !is_integer || (value > least - 1 && value < most + 1);
  }
  /// Returns the value after conversion to this type.
  [[nodiscard]] Number rounded(Number value) const;
};

std::span<const Element> elements();

/// Looks up a type by our name or its C++ name, such as "unsigned int". Returns null if unknown.
const Element* element_named(std::string_view name);

}  // namespace gpudoctor::single_kernel
