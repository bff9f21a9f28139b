#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "single_kernel/element.hpp"

// NumPy's .npy files, versions 1 to 3: little-endian numbers in C order, read as one flat array.

namespace gpudoctor::single_kernel {

struct NpyLayout {
  const Element* element = nullptr;
  std::uint64_t count = 0;
  std::size_t data_offset = 0;
};

/// Throws UsageError, also when the file holds less than its header says.
NpyLayout parse_npy(std::string_view file);

/// A file, mapped into memory.
class NpyFile {
 public:
  /// Throws a UsageError that names the file. If `raw` is set, the file has no header and holds
  /// elements of that type.
  explicit NpyFile(const std::string& path, const Element* raw = nullptr);

  [[nodiscard]] const NpyLayout& layout() const { return layout_; }
  Number operator()(std::uint64_t index) const {
    return layout_.element->load(bytes_.get() + layout_.data_offset +
                                 index * layout_.element->bytes);
  }

 private:
  std::shared_ptr<char> bytes_;
  NpyLayout layout_;
};

}  // namespace gpudoctor::single_kernel
