#pragma once

#include <string>

#include "logs/reader.hpp"
#include "supervisor/supervisor.hpp"

namespace gpudoctor::runner {

/// One run of a program with every source of evidence: the recorder, the program's own words,
/// other users of the device, and the machine if CUDA did not start.
class Run {
 public:
  explicit Run(supervisor::RunOptions options);

  supervisor::Wakeup wait() { return supervisor_.wait(); }
  Evidence evidence();

  /// The end of what the program printed.
  [[nodiscard]] const std::string& last_output() const { return last_output_; }

 private:
  supervisor::RunOptions listening(supervisor::RunOptions options);

  logs::Reader reader_;
  std::string last_output_;
  supervisor::Supervisor supervisor_;
};

}  // namespace gpudoctor::runner
