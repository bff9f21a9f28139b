#include "runtime.cuh"

// Streams with many launches queued, and kernels that outlast the program.

namespace gpu_suite {
namespace {

/// Launches two kernels in turn behind one that waits for the host. Returns whether all fitted.
bool fit_behind_a_gate(int launches, int work_ahead_ms, int faulty_launch = -1) {
  float* data = zeroed_floats();
  volatile int* flag = nullptr;
  check(cudaMallocHost(const_cast<int**>(&flag), sizeof(int)));
  *flag = 0;
  preload(wait_for_host, increment, lookup, scatter, spin);
  if (work_ahead_ms != 0) spin<<<1, 1>>>(work_ahead_ms);
  wait_for_host<<<256, 32>>>(flag);
  for (int launch = 0; launch < launches; ++launch) {
    if (launch == faulty_launch) scatter<<<1, 1>>>(data, far_away);
    if (launch % 2 == 0) increment<<<1, 1>>>(data, elements);
    if (launch % 2 == 1) lookup<<<1, 1>>>(data, 0, elements);
  }
  const bool fitted = *flag == 0;
  *flag = 1;
  finish();
  return fitted;
}

void hold(int work_ahead_ms) {
  for (int round = 0; round < 3; ++round)
    require(fit_behind_a_gate(900, work_ahead_ms), "900 launches fit behind a held stream");
}

/// The same launch first ends by itself in a deep queue, and then holds the stream.
void hold_after_a_warm_up() {
  float* data = zeroed_floats();
  volatile int* flag = nullptr;
  check(cudaMallocHost(const_cast<int**>(&flag), sizeof(int)));
  preload(wait_for_host, increment, spin);
  *flag = 1;
  for (volatile int round = 0; round < 4; round = round + 1) {
    const bool warms_up = round < 3;
    if (!warms_up) {
      finish();
      *flag = 0;
    }
    wait_for_host<<<256, 32>>>(flag);
    for (int launch = 0; launch < (warms_up ? 50 : 450); ++launch) {
      spin<<<1, 1>>>(warms_up ? 1 : 0);
      increment<<<1, 1>>>(data, elements);
    }
  }
  require(*flag == 0, "900 launches fit behind a held stream");
  *flag = 1;
  finish();
}

void fault_in_a_moving_queue() {
  float* data = zeroed_floats();
  preload(increment, scatter, spin);
  for (int launch = 0; launch < 700; ++launch) {
    if (launch == 600) {
      blame_next_line();
      scatter<<<1, 1>>>(data, far_away);
    }
    if (launch % 2 == 0) spin<<<1, 1>>>(2);
    if (launch % 2 == 1) increment<<<1, 1>>>(data, elements);
  }
  finish();
}

void late_fault() {
  float* data = zeroed_floats();
  preload(scatter, spin);
  spin<<<256, 32>>>(1000);
  blame_next_line();
  scatter<<<1, 1>>>(data, far_away);
  check(cudaGetLastError());
}

}  // namespace

Cases queue_cases() {
  return {{"held-stream", [] { hold(0); }},
          {"held-behind-work", [] { hold(10); }},
          {"held-after-warm-up", hold_after_a_warm_up},
          {"full-queue", [] { fit_behind_a_gate(1010, 0); }},
          {"nearly-full-queue", [] { require(fit_behind_a_gate(1010, 0), "1010 launches fit"); }},
          {"held-queue-fault", [] { fit_behind_a_gate(700, 0, 600); }},
          {"moving-queue-fault", fault_in_a_moving_queue},
          {"late-fault", late_fault},
          {"exit-during-kernel", [] { spin<<<256, 32>>>(6000); }}};
}

}  // namespace gpu_suite
