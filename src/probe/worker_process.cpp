#include "probe/worker_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <thread>

#include "model/units.hpp"
#include "supervisor/installation.hpp"

namespace gpudoctor::probe {
namespace {

using namespace std::chrono_literals;
using supervisor::Descriptor;

template <typename T>
void append(std::vector<T>& all, const std::optional<T>& one) {
  if (one) all.push_back(*one);
}

std::string on_device(std::optional<int> device) {
  return device ? fmt::format(" on device {}", *device) : "";
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& job) : job_(job) {
  // Unlike a pipe, a socket can be written to after the worker's death without a SIGPIPE.
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  // If the worker shared our standard error, a reader of it would wait for the worker's exit.
  const auto nowhere = Descriptor::checked(open("/dev/null", O_WRONLY | O_CLOEXEC), "/dev/null");
  child_ = std::make_unique<supervisor::Child>(supervisor::ChildOptions{
      .command = {supervisor::Installation::of_this_program().worker(), job},
      // The checked kernel is PTX; this setting is meant for the user's own programs.
      .environment = {{"CUDA_DISABLE_PTX_JIT", "0"}},
      .input = theirs.get(),
      .output = theirs.get(),
      .error = nowhere.get()});
}

WorkerProcess::~WorkerProcess() {
  if (child_->poll()) return;
  // The thread inherits a full mask, so it cannot take a signal that the program is waiting for.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([child = std::move(child_)] { child->kill(); }).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): ~Child has done it instead
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void WorkerProcess::send(const worker::Request& request) {
  const std::string line = worker::encode(request);
  // A failed write is ignored: the next read notices that the worker has died.
  TEMP_FAILURE_RETRY(::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL));
}

bool WorkerProcess::finish_stage(std::chrono::milliseconds patience) {
  while (!results_.driver_failure && results_.error.empty()) {
    const auto line = next_line(patience);
    if (!line) break;
    const worker::Message message = worker::decode_message(*line);
    if (message.stage_done) return true;
    note(message);
  }
  return false;
}

std::optional<std::string> WorkerProcess::next_line(std::chrono::milliseconds patience) {
  while (unread_.find('\n') == std::string::npos) {
    pollfd readable{.fd = socket_.get(), .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&readable, 1, static_cast<int>(patience.count()))) == 0) {
      note_driver_failure(
          EventKind::driver_call_hung,
          "did not return within " + format_ms(static_cast<double>(patience.count())));
      return {};
    }
    std::array<char, 4096> chunk{};
    const ssize_t size = TEMP_FAILURE_RETRY(read(socket_.get(), chunk.data(), chunk.size()));
    if (size <= 0) {
      note_death();
      return {};
    }
    unread_.append(chunk.data(), size);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

void WorkerProcess::note(const worker::Message& message) {
  if (message.call) note_call(*message.call);
  if (message.library) results_.library = message.library;
  if (message.device_count) results_.device_count = *message.device_count;
  if (message.context_bytes) results_.context_bytes = message.context_bytes;
  if (message.nvml) results_.nvml = *message.nvml;
  if (message.holding) results_.holding = *message.holding;
  if (message.error) results_.error = *message.error;
  append(results_.failures, message.failed);
  append(results_.devices, message.device);
  append(results_.self_tests, message.self_test);
  append(results_.bandwidths, message.bandwidth);
  append(results_.uses, message.use);
  append(results_.conditions, message.condition);
}

void WorkerProcess::note_call(const worker::Call& call) {
  if (!call.ms) {
    open_calls_[call.device] = call.name;
    return;
  }
  open_calls_.erase(call.device);
  constexpr double worth_logging_ms = 1;
  if (*call.ms >= worth_logging_ms) {
    spdlog::debug("{} worker: {}{} took {}", job_, call.name, on_device(call.device),
                  format_ms(*call.ms));
  }
}

void WorkerProcess::note_death() {
  const auto exit = child_->wait_until(supervisor::Clock::now() + 5s).value_or(ProgramExit{});
  if (exit.signal) {
    note_driver_failure(
        EventKind::driver_call_crashed,
        fmt::format("ended in signal {} ({})", *exit.signal, strsignal(*exit.signal)));
    return;
  }
  const std::string status = exit.code ? fmt::format(" with status {}", *exit.code) : "";
  if (open_calls_.empty()) {
    results_.error = "gpudoctor-worker ended early" + status;
  } else {
    note_driver_failure(EventKind::driver_call_crashed, "ended the process" + status);
  }
}

void WorkerProcess::note_driver_failure(EventKind kind, const std::string& what_happened) {
  Event event{.kind = kind};
  std::vector<std::string> calls;
  calls.reserve(open_calls_.size());
  for (const auto& [device, call] : open_calls_) calls.push_back(call + on_device(device));
  if (calls.empty()) calls.emplace_back("the process that uses the driver");
  event.seen = fmt::format("{} {}", fmt::join(calls, " or "), what_happened);
  if (open_calls_.size() == 1) {
    const auto& [device, call] = *open_calls_.begin();
    event.data = DriverCall{call};
    event.device = device;
  }
  results_.driver_failure = event;
}

}  // namespace gpudoctor::probe
