#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "supervisor/recorded_process.hpp"

namespace gpudoctor::supervisor {

/// Receives the channel of each process that loads the driver.
class Listener {
 public:
  Listener();

  /// For Settings::socket.
  [[nodiscard]] std::uint64_t name() const { return name_; }

  /// Returns the processes that have connected since the last call. Does not wait.
  std::vector<std::unique_ptr<RecordedProcess>> accept_all();

 private:
  std::uint64_t name_;
  Descriptor socket_;
  std::vector<Descriptor> connections_;  ///< connections that have not sent their channel yet
};

}  // namespace gpudoctor::supervisor
