#pragma once

#include <pthread.h>

#include <cstdint>
#include <ctime>

namespace gpudoctor::recorder {

inline constexpr std::uint64_t ns_per_ms = 1'000'000;

inline std::uint64_t now_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * ns_per_ms + time.tv_nsec;
}

inline timespec to_timespec(std::uint64_t ns) {
  return {static_cast<time_t>(ns / (1000 * ns_per_ms)), static_cast<long>(ns % (1000 * ns_per_ms))};
}

/// Replaces std::mutex, which needs libstdc++.
class Mutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  bool try_lock() { return pthread_mutex_trylock(&mutex_) == 0; }
  bool try_lock_for(std::uint64_t ns) {
    const timespec deadline = to_timespec(now_ns(CLOCK_REALTIME) + ns);
    return pthread_mutex_timedlock(&mutex_, &deadline) == 0;
  }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

/// Resets the mutex in a forked child, where the thread that held it no longer exists.
template <Mutex& Which>
void unlock_in_children() {
  pthread_atfork(nullptr, nullptr, [] { Which = {}; });
}

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

}  // namespace gpudoctor::recorder
