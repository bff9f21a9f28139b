#pragma once

// A thread that looks after streams which the program has left alone: it queues breadcrumbs that
// are still owed, and asks whether a stream that makes no progress has faulted.

namespace gpudoctor::recorder {

/// Starts it, once, and arranges a last look at the streams on exit.
void start_poll_thread();

void pause_briefly();

/// Keeps the ticker out of the driver while a context is torn down or a capture begins.
class PollPause {
 public:
  PollPause();
  PollPause(const PollPause&) = delete;
  PollPause& operator=(const PollPause&) = delete;
  ~PollPause();

 private:
  bool locked_;
};

}  // namespace gpudoctor::recorder
