#pragma once

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>

#include "worker/protocol.hpp"

namespace gpudoctor::worker {

using Clock = std::chrono::steady_clock;

/// The connection to the process that started the worker. Any thread may send messages.
class Parent {
 public:
  /// Takes over standard output, so that text from a library cannot mix with the messages.
  Parent();

  void tell(const Message& message) const;
  void end_stage() const { tell({.stage_done = true}); }
  /// Waits for the next request. Returns nothing once the parent has closed the connection.
  [[nodiscard]] std::optional<Request> next_request() const;

  /// Sends a message before and after `work`, so that the parent can name a call that hangs.
  template <typename Work>
  auto announce(const std::string& name, std::optional<int> device, Work work) const {
    tell({.call = Call{name, device}});
    const auto start = Clock::now();
    auto result = work();
    const std::chrono::duration<double, std::milli> taken = Clock::now() - start;
    tell({.call = Call{name, device, taken.count()}});
    return result;
  }

 private:
  std::FILE* output_;
};

}  // namespace gpudoctor::worker
