#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gpudoctor::supervisor {

struct SourceFrame {
  std::string function;  ///< demangled
  std::string file;
  std::optional<int> line;
};

/// Reads names and lines from executables and libraries on disk. It never uses the network.
class Symbols {
 public:
  /// Returns the source frames of the call that returns to this offset, innermost inlined function
  /// first. There is always one frame, though its fields may be empty.
  const std::vector<SourceFrame>& frames_at(const std::string& module, std::uint64_t return_offset);

 private:
  struct Module;

  std::map<std::string, std::shared_ptr<Module>> modules_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<SourceFrame>> frames_;
};

}  // namespace gpudoctor::supervisor
