#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "single_kernel/element.hpp"

// Finds the kernels in a file, and their parameters.

namespace gpudoctor::single_kernel {

struct Parameter {
  enum Kind { pointer, scalar, either };

  std::string name;  ///< empty if the file gives none
  std::string type;  ///< as written in the file
  Kind kind = scalar;
  const Element* element = nullptr;  ///< null for void, a struct or a typedef
  bool is_const = false;
  bool sign_is_known = true;  ///< false for PTX, which declares every integer unsigned
};

struct Signature {
  std::string name;    ///< as a user would write it
  std::string symbol;  ///< unknown before a source file is compiled
  std::optional<int> line;
  std::optional<std::vector<Parameter>> parameters;  ///< unknown for a C kernel in a cubin
  std::vector<bool> template_takes_type;             ///< whether each template parameter is a type
};

/// Scans the text without compiling it, so macros and typedefs are not expanded.
std::vector<Signature> kernels_in_source(std::string_view source);
std::vector<Signature> kernels_in_ptx(std::string_view ptx);
/// Throws UsageError if the image is not a cubin.
std::vector<Signature> kernels_in_cubin(std::string image);

/// Parses the last list in parentheses, as in "void scale(float*, int)".
std::vector<Parameter> parameters_in(std::string_view demangled);

/// Returns the kernel with that name, or the only kernel if the name is empty. Otherwise throws a
/// UsageError that suggests the closest name.
const Signature& choose_kernel(const std::vector<Signature>& kernels, const std::string& name);

}  // namespace gpudoctor::single_kernel
