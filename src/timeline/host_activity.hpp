#pragma once

#include "model/stacks.hpp"
#include "timeline/accounts.hpp"

namespace gpudoctor::timeline {

/// Importing a module, or loading a kernel at its first launch. It always counts as warm-up.
inline constexpr std::string_view importing = "importing";

/// Whether the host was preparing an operation, unless that takes very long.
enum class Preparing : std::uint8_t {
  no,
  if_line_launches,  ///< a framework's native code shows as the line that called it
  yes,
};

/// What the host was doing at one moment.
struct HostSample {
  Ns time = 0;
  AccountId account = 0;
  Preparing preparing = Preparing::no;
};

/// Tells the activity and the user's line from a thread's stack.
HostSample classify(Thread thread, Ns time, Accounts& accounts);

}  // namespace gpudoctor::timeline
