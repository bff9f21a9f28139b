#include "recorder/free_memory.hpp"

#include "recorder/allocations.hpp"
#include "recorder/devices.hpp"
#include "recorder/mutex.hpp"
#include "recorder/samples.hpp"
#include "recorder/tensors.hpp"

namespace gpudoctor::recorder {
namespace {

constexpr std::uint64_t driver_page = 2 << 20;
/// The first samples are taken at every change. Later ones are spaced out, to keep allocation fast.
constexpr std::uint64_t eager_samples = 256;
constexpr std::uint64_t sample_interval_ns = 50 * ns_per_ms;

constinit std::atomic<std::uint64_t> charged = 0;

struct Sampler {
  Mutex mutex;
  Index device = 0;  ///< only the first device that was used is sampled
  Thinning thinning;
  std::uint64_t last_ns = 0;
  std::uint64_t unsampled_bytes = 0;
};
constinit Sampler sampler;

struct GraphMemory {
  Index usage;
  std::uint64_t bytes;
};

constinit std::atomic<bool> graphs_allocate = false;
constinit std::atomic<Index> graph_stack = 0;
constinit Mutex graph_mutex;
constinit std::array<GraphMemory, decltype(channel::Channel::devices)::capacity + 1> graph_memory{};

std::uint64_t bytes_held_by_graphs(CUdevice device) {
  cuuint64_t bytes = 0;
  if (graphs_allocate) driver.graph_memory(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes);
  return bytes;
}

void update_graph_usage(Index device) {
  const std::uint64_t bytes = bytes_held_by_graphs(device_ordinal(device));
  const Lock lock(graph_mutex);
  GraphMemory& known = graph_memory[device];
  if (bytes == known.bytes) return;
  drop_usage(known.usage, known.bytes);
  known = {bytes != 0 ? add_usage(graph_stack, device, channel::MemoryKind::graph, bytes) : 0,
           bytes};
}

/// The budget applies to the first device.
std::uint64_t budget_left() {
  const std::uint64_t used = charged + bytes_held_by_graphs(0);
  return session.settings.budget_bytes - std::min(session.settings.budget_bytes, used);
}

void keep(const FreeMemory& now) {
  channel::FreeMemory& kept = shared().free_memory;
  if (sampler.thinning.offered == 0) {
    kept.total_bytes = now.total;
    kept.first_free_bytes = kept.min_free_bytes = now.free;
  }
  kept.min_free_bytes = std::min(kept.min_free_bytes, now.free);
  sampler.thinning.offer(kept.samples, channel::MemorySample{sampler.last_ns, now.free});
}

}  // namespace

bool has_budget(Index device) {
  return session.settings.budget_bytes != 0 && device_ordinal(device) == 0;
}

bool is_simulated(Index device) { return session.settings.simulated != 0 && has_budget(device); }

bool exceeds_budget(Index device, std::uint64_t bytes) {
  return is_simulated(device) && bytes > budget_left();
}

void charge_budget(Index device, std::uint64_t bytes) {
  if (is_simulated(device)) charged += bytes;
}

void refund_budget(Index device, std::uint64_t bytes) {
  if (is_simulated(device)) charged -= bytes;
}

FreeMemory free_memory(Index device) {
  const std::uint64_t budget = session.settings.budget_bytes;
  FreeMemory found;
  if (const BorrowedContext context(device); context.handle() != nullptr) {
    const ContextScope scope(context.handle());
    std::size_t free = 0;
    std::size_t total = 0;
    found.known = ok(driver.memory_info(&free, &total));
    found.free = free;
    found.total = total;
  } else if (has_budget(device)) {
    found = {true, budget, budget};
  }
  if (has_budget(device)) found.total = budget;
  if (is_simulated(device)) found.free = std::min(found.free, budget_left());
  return found;
}

void sample_free_memory(Index device, Sample when, std::uint64_t changed_bytes) {
  const Lock lock(sampler.mutex);
  if (sampler.device == 0) sampler.device = device;
  if (sampler.device != device) return;
  sampler.unsampled_bytes += changed_bytes;
  if (when == Sample::if_changed) {
    if (sampler.unsampled_bytes < driver_page) return;
    if (sampler.thinning.offered >= eager_samples &&
        now_ns() - sampler.last_ns < sample_interval_ns)
      return;
  }
  sampler.unsampled_bytes = 0;
  sampler.last_ns = now_ns();
  if (const FreeMemory now = free_memory(device); now.known) keep(now);
}

void note_graph_allocation(Index stack) {
  graph_stack = stack;
  graphs_allocate = true;
}

FailureDetails shortage(Index device, std::uint64_t requested_bytes) {
  update_graph_usage(device);
  freeze_usage();
  sample_free_memory(device, Sample::now);
  const FreeMemory now = free_memory(device);
  return {.shortage = true,
          .device = device,
          .requested_bytes = requested_bytes,
          .free_bytes = now.free,
          .total_bytes = now.known ? now.total : 0,
          .shortage_number = freeze_tensors()};
}

FailureDetails shortage_in_current_context(std::uint64_t requested_bytes) {
  const Context* context = current_context();
  return context != nullptr ? shortage(context->device, requested_bytes) : FailureDetails{};
}

CUresult get_memory_info(Call& call, std::size_t* free, std::size_t* /*total*/) {
  const CUresult result = call();
  if (!ok(result) || free == nullptr || session.settings.simulated == 0) return result;
  const Context* context = current_context();
  if (context != nullptr && is_simulated(context->device))
    *free = std::min<std::size_t>(*free, budget_left());
  return result;
}

}  // namespace gpudoctor::recorder
