#include "probe/memory_holder.hpp"

#include <stdexcept>

#include "probe/probe.hpp"
#include "probe/worker_process.hpp"

namespace gpudoctor::probe {

MemoryHolder::MemoryHolder(int device) : worker_(std::make_unique<WorkerProcess>("hold")) {
  worker_->send({.devices = {device}});
  await_answer();
}

MemoryHolder::~MemoryHolder() { worker_->stop(); }

void MemoryHolder::leave_free(std::uint64_t bytes) {
  worker_->send({.leave_free_bytes = bytes});
  await_answer();
}

std::uint64_t MemoryHolder::free_bytes() const { return worker_->results().holding.free_bytes; }
std::uint64_t MemoryHolder::held_bytes() const { return worker_->results().holding.held_bytes; }
std::int64_t MemoryHolder::pid() const { return worker_->pid(); }

void MemoryHolder::await_answer() {
  if (worker_->finish_stage(default_deadline)) return;
  worker_->stop();
  const WorkerResults& results = worker_->results();
  throw std::runtime_error("cannot hold the GPU's memory: " +
                           (results.driver_failure ? results.driver_failure->seen : results.error));
}

}  // namespace gpudoctor::probe
