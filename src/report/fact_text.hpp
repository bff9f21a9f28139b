#pragma once

#include <string>
#include <vector>

#include "model/fact.hpp"

namespace gpudoctor::report {

/// A labelled line, such as {"failed", "cuCtxCreate, CUDA_ERROR_OUT_OF_MEMORY (2)"}.
struct Field {
  std::string label;
  std::string text;
  bool is_remedy = false;  ///< a fix, or the proof that it works
};

using Fields = std::vector<Field>;

/// The facts in words, for every format.
Fields fields_of(const std::vector<Fact>& facts);

}  // namespace gpudoctor::report
