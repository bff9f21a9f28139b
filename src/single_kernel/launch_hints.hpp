#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpudoctor::single_kernel {

/// What a kernel's code shows about the launch that it expects.
struct LaunchHints {
  struct Axis {
    bool reads_thread_index = false;
    bool reads_block_index = false;
    std::uint64_t tile = 0;  ///< the constant that it multiplies the block's index by, or 0
  };

  std::array<Axis, 3> axes;
  std::uint64_t most_threads = 0;  ///< from __launch_bounds__, or 0
  bool uses_dynamic_shared = false;
};

/// PTX has the macros, templates and inlined functions worked out, which the source has not.
LaunchHints launch_hints(std::string_view ptx, std::string_view symbol);

}  // namespace gpudoctor::single_kernel
