#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "probe/worker_results.hpp"
#include "supervisor/child.hpp"
#include "supervisor/descriptor.hpp"

namespace gpudoctor::probe {

/// A running gpudoctor-worker with one job.
class WorkerProcess {
 public:
  explicit WorkerProcess(const std::string& job);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  /// Kills the worker and does not wait, because the driver's clean-up can be slow.
  ~WorkerProcess();

  void send(const worker::Request& request);
  /// Listens to the end of the current stage. False once the worker has died, or has been silent
  /// for `patience`; the transcript then says why.
  bool finish_stage(std::chrono::milliseconds patience);
  /// Kills it, and waits until it has gone.
  void stop() { child_->kill(); }

  [[nodiscard]] const WorkerResults& results() const { return results_; }
  [[nodiscard]] pid_t pid() const { return child_->pid(); }

 private:
  std::optional<std::string> next_line(std::chrono::milliseconds patience);
  void note(const worker::Message& message);
  void note_call(const worker::Call& call);
  void note_death();
  void note_driver_failure(EventKind kind, const std::string& what_happened);

  std::string job_;
  supervisor::Descriptor socket_;
  std::unique_ptr<supervisor::Child> child_;
  std::string unread_;
  std::map<std::optional<int>, std::string> open_calls_;  ///< by device
  WorkerResults results_;
};

}  // namespace gpudoctor::probe
