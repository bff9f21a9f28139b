#pragma once

#include <filesystem>

// Finds gpudoctor's files relative to the running program, so that an installation can be moved.

namespace gpudoctor::supervisor {

struct Installation {
  std::filesystem::path root;

  static Installation of_this_program() {
    return {std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path()};
  }

  [[nodiscard]] std::filesystem::path programs() const { return root / "bin"; }
  [[nodiscard]] std::filesystem::path worker() const { return programs() / "gpudoctor-worker"; }
  [[nodiscard]] std::filesystem::path kernel_host() const {
    return programs() / "gpudoctor-kernel";
  }
  [[nodiscard]] std::filesystem::path recorder() const {
    return root / "lib/gpudoctor/recorder/libgpudoctor-recorder.so";
  }
  [[nodiscard]] std::filesystem::path signal_witness() const {
    return root / "lib/gpudoctor/signal-witness";
  }
  [[nodiscard]] std::filesystem::path scenarios() const {
    return root / "share/gpudoctor/scenarios";
  }
};

}  // namespace gpudoctor::supervisor
