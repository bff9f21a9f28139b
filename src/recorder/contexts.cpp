#include "recorder/contexts.hpp"

#include "recorder/allocations.hpp"
#include "recorder/call_stack.hpp"
#include "recorder/devices.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/graph_table.hpp"
#include "recorder/guard.hpp"
#include "recorder/kernels.hpp"
#include "recorder/poll_thread.hpp"
#include "recorder/streams.hpp"

namespace gpudoctor::recorder {
namespace {

/// If more than this is in use after the first context is made, another process holds part of it.
constexpr std::uint64_t most_for_a_context = std::uint64_t{768} << 20;

struct Primary {
  Mutex mutex;  ///< held across the driver's call and our record of it
  Context* context;
};

constinit std::array<Primary, decltype(channel::Channel::devices)::capacity + 1> primaries{};

bool is_active(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  return ok(driver.primary_context_state(device, &flags, &active)) && active != 0;
}

bool is_a_device(CUdevice device) {
  int value = 0;
  return ok(driver.device_attribute(&value, CU_DEVICE_ATTRIBUTE_INTEGRATED, device));
}

std::uint64_t measure_cost(const Context& context, const FreeMemory& before) {
  if (is_simulated(context.device)) return session.settings.context_bytes;
  const FreeMemory after = free_memory(context.device);
  if (before.known) return before.free - std::min(before.free, after.free);
  const std::uint64_t used = after.total - std::min(after.total, after.free);
  return used <= most_for_a_context || has_budget(context.device) ? used : 0;
}

CUresult make_context(Call& call, const CUcontext* made, CUdevice ordinal) {
  if (!is_a_device(ordinal)) return call();
  const Index device = device_index(ordinal);
  const std::uint64_t simulated_cost = session.settings.context_bytes;
  Context* earlier = context_on(device);
  const FreeMemory before = free_memory(device);
  const CUresult result =
      exceeds_budget(device, simulated_cost) ? CUDA_ERROR_OUT_OF_MEMORY : call();
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return call.failed(result, shortage(device, 0));
  if (!ok(result)) return result;
  // The driver may reuse the handle of a destroyed context before another thread has recorded that.
  for (const Context* old = find_context(*made); old != nullptr && old->closing;
       old = find_context(*made))
    pause_briefly();
  Context* context = adopt_context(*made);
  if (context == nullptr) return result;

  context->cost_bytes = measure_cost(*context, before);
  context->usage =
      add_usage(capture_stack(0).index, device, channel::MemoryKind::context, context->cost_bytes);
  charge_budget(device, simulated_cost);
  // Free memory cannot be read before the first context, so we assume that it costs as much as
  // this.
  if (std::uint64_t unknown = 0;
      earlier != nullptr && earlier->usage != 0 &&
      earlier->cost_bytes.compare_exchange_strong(unknown, context->cost_bytes))
    grow_usage(earlier->usage, earlier->cost_bytes);
  sample_free_memory(device, Sample::now);
  return result;
}

void context_ended(Context& context) {
  const Index device = context.device;
  forget_streams(context);
  forget_kernel_handles();
  forget_graphs(context.index);
  forget_allocations(context, [](const Allocation& allocation) {
    if (allocation.guarded) unmap_guarded(allocation);
    refund_budget(allocation.device, allocation.charge());
  });
  if (context.usage != 0) {
    drop_usage(context.usage, context.cost_bytes);
    refund_budget(device, session.settings.context_bytes);
  }
  forget_context(context);
}

/// `last` says whether the call is expected to destroy the context. `ended` tests whether it did.
template <typename Test>
CUresult end_context(Call& call, Context* context, bool last, Test ended) {
  if (context == nullptr) return call();
  const PollPause pause;
  if (last) {
    sample_free_memory(context->device, Sample::if_changed);
    drain(context);
  } else {
    mark_all_streams();
  }
  begin_closing(*context);
  const CUresult result = call();
  if (ok(result) && ended()) {
    context_ended(*context);
  } else {
    context->closing = false;
  }
  return result;
}

template <typename Test>
CUresult end_primary(Call& call, CUdevice device, bool releases, Test ended) {
  if (!is_a_device(device)) return call();
  Primary& primary = primaries[device_index(device)];
  const Lock lock(primary.mutex);
  Context* context = primary.context;
  const bool last = context != nullptr && (!releases || --context->primary_references <= 0);
  return end_context(call, context, last, [&] {
    if (ended()) primary.context = nullptr;
    return primary.context == nullptr;
  });
}

}  // namespace

CUresult create_context(Call& call, CUcontext* context, CUdevice device) {
  return make_context(call, context, device);
}

CUresult destroy_context(Call& call, CUcontext context) {
  return end_context(call, find_context(context), true, [] { return true; });
}

CUresult retain_primary_context(Call& call, CUcontext* context, CUdevice device) {
  if (!is_a_device(device)) return call();
  Primary& primary = primaries[device_index(device)];
  const Lock lock(primary.mutex);
  const CUresult result = is_active(device) ? call() : make_context(call, context, device);
  if (Context* retained = ok(result) ? adopt_context(*context) : nullptr) {
    primary.context = retained;
    ++retained->primary_references;
  }
  return result;
}

CUresult release_primary_context(Call& call, CUdevice device) {
  return end_primary(call, device, true, [&] { return !is_active(device); });
}

CUresult reset_primary_context(Call& call, CUdevice device) {
  return end_primary(call, device, false, [] { return true; });
}

CUresult enable_peer_access(Call& call, CUcontext peer, unsigned /*flags*/) {
  const CUresult result = call();
  if (!ok(result) || session.settings.guard_alignment == 0) return result;
  Context* owner = adopt_context(peer);
  const Context* reader = current_context();
  if (owner != nullptr && reader != nullptr) share_guarded(*owner, device_ordinal(reader->device));
  return result;
}

}  // namespace gpudoctor::recorder
