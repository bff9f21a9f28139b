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
  double tolerance;  ///< relative, for results that are not exact by nature
  Number (*load)(const void* from);
  /// Rounds as a cast does. An integer must fit.
  void (*store)(void* to, Number value);

  [[nodiscard]] bool holds(Number value) const {
    return !is_integer || (value > least - 1 && value < most + 1);
  }
  /// The value as this type keeps it.
  [[nodiscard]] Number rounded(Number value) const;
};

std::span<const Element> elements();

/// By its own name or a C++ one, such as "unsigned int". Null for any other.
const Element* element_named(std::string_view name);

}  // namespace gpudoctor::single_kernel
