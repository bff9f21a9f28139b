#pragma once

#include <sys/mman.h>

#include <fstream>
#include <sstream>
#include <string>

#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

/// A file that our children can open. It has no name on disk, so even a crash leaves nothing
/// behind.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {})
      : file_(Descriptor::checked(memfd_create("gpudoctor-file", MFD_CLOEXEC), "memfd_create")) {
    if (!write_all(file_.get(), bytes))
      throw std::system_error(errno, std::generic_category(), "write");
  }

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::string path() const {
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file_.get());
  }
  [[nodiscard]] std::string bytes() const {
    std::ostringstream all;
    all << std::ifstream(path()).rdbuf();
    return all.str();
  }

 private:
  Descriptor file_;
};

}  // namespace gpudoctor::supervisor
