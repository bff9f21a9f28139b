#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "single_kernel/element.hpp"

// The kernels in a file, and what they take.

namespace gpudoctor::single_kernel {

struct Parameter {
  enum Kind { pointer, scalar, either };

  std::string name;  ///< where the file gives one
  std::string type;  ///< as it is written there
  Kind kind = scalar;
  const Element* element = nullptr;  ///< null for void, a struct or a typedef
  bool is_const = false;
  bool sign_is_known = true;  ///< PTX calls every integer unsigned
};

struct Signature {
  std::string name;    ///< as a user would write it
  std::string symbol;  ///< unknown before a source file is compiled
  std::optional<int> line;
  std::optional<std::vector<Parameter>> parameters;  ///< a cubin does not give a C kernel's
  std::vector<bool> template_takes_type;             ///< for each parameter of a template in source
};

/// By reading, not compiling: macros and typedefs are not followed.
std::vector<Signature> kernels_in_source(std::string_view source);
std::vector<Signature> kernels_in_ptx(std::string_view ptx);
/// Throws UsageError for what is no cubin.
std::vector<Signature> kernels_in_cubin(std::string image);

/// From the last list in brackets, as in "void scale(float*, int)".
std::vector<Parameter> parameters_in(std::string_view demangled);

/// The one of that name, or the only one for no name. Throws UsageError with the nearest.
const Signature& choose_kernel(const std::vector<Signature>& kernels, const std::string& name);

}  // namespace gpudoctor::single_kernel
