#include "recorder/driver_log.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "recorder/driver.hpp"
#include "recorder/failures.hpp"
#include "recorder/thread_state.hpp"

namespace gpudoctor::recorder {
namespace {

constinit std::atomic<bool> listening = false;

/// The driver gives its reason, and then "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuFoo".
void on_message(void* /*data*/, CUlogLevel level, char* message, std::size_t length) {
  ThreadState& thread = this_thread;
  const bool our_own_call = thread.inside && !thread.in_program_call;
  if (level != CU_LOG_LEVEL_ERROR || our_own_call || session.channel == nullptr) return;

  decltype(thread.driver_message) text{};
  std::snprintf(text.data(), text.size(), "%.*s", static_cast<int>(length), message);
  text[std::strcspn(text.data(), "\n")] = 0;
  constexpr std::string_view returning = "Returning ";
  const char* summary = std::strstr(
      text.data(), returning.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  if (summary == nullptr) {
    if (!thread.inside || thread.driver_message[0] == 0) thread.driver_message = text;
    return;
  }
  const auto result = static_cast<CUresult>(std::strtol(summary + returning.size(), nullptr, 10));
  const char* call = std::strrchr(summary, ' ') + 1;
  if (!thread.inside && !ok(result) && result != CUDA_ERROR_NOT_READY) record_failure(call, result);
}

}  // namespace

void listen_to_driver_log() {
  CUlogsCallbackHandle handle{};
  if (!listening.exchange(true)) driver.register_log_callback(on_message, nullptr, &handle);
}

}  // namespace gpudoctor::recorder
