#include "recorder/tensors.hpp"

#include <utility>

#include "recorder/captures.hpp"
#include "recorder/graph_arguments.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"
#include "recorder/python_stack.hpp"
#include "recorder/samples.hpp"
#include "recorder/tensor_purpose.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Rise;
using channel::TensorSite;

struct Tensor {
  std::uint64_t bytes;
  Index site;
  bool made_in_capture;
};

struct KnownSite {
  Index site;
  Index inside_operation;  ///< a recorded operation that called this stack, as torch.compile's does
};

constinit Mutex mutex;
constinit HashMap<Tensor, 1 << 19> live;
constinit HashMap<KnownSite, 1 << 15> sites;
constinit Thinning thinning;
constinit bool in_model_call = false;
constinit thread_local Index recorded_operation = 0;

[[gnu::constructor]] void prepare_for_fork() { unlock_in_children<mutex>(); }

void raise(Rise& rise, std::uint64_t value, channel::TensorTime now) {
  if (value <= rise.highest) return;
  rise.highest = value;
  if (rise.steps != 0 && rise.last.step == now.step) return;
  if (rise.steps++ == 0) rise.first = now;
  rise.last = now;
}

void lower(Rise& rise, std::uint64_t value) {
  if (2 * value < rise.highest) rise = {.highest = value};
}

channel::TensorTotals& totals_to_change(TensorSite& site) {
  const std::uint64_t peak = shared().tensors.peak_number;
  if (site.peak_number != peak) site.at_peak = site.now;
  site.peak_number = peak;
  return site.now;
}

void begin_step() {
  channel::Tensors& all = shared().tensors;
  ++all.now.step;
  in_model_call = false;
  thinning.offer(all.samples, all.live_bytes);
}

std::uint64_t site_key(Index stack, int device) {
  return std::uint64_t{stack} << 32 | static_cast<std::uint32_t>(device) << 1 | 1;
}

[[gnu::cold, gnu::noinline]] const KnownSite* add_site(Index stack, int device) {
  auto& table = shared().tensors.sites;
  // The last entries are for tensors without a stack, so that the totals stay right.
  constexpr std::uint32_t reserved = decltype(channel::Channel::devices)::capacity;
  if (stack != 0 && table.size() >= table.capacity - reserved) {
    table.dropped = 1;
    stack = 0;
    if (const KnownSite* known = sites.find(site_key(stack, device))) return known;
  }
  const bool inside = any_frame(stack, [](Index each, auto) { return each == recorded_operation; });
  return sites.put(site_key(stack, device),
                   {table.append({.stack = stack, .device = device, .purpose = purpose_of(stack)}),
                    inside ? recorded_operation : 0});
}

void subtract(const Tensor& tensor) {
  TensorSite* site = shared().tensors.sites.find(tensor.site);
  if (site == nullptr) return;
  channel::TensorTotals& totals = totals_to_change(*site);
  lower(totals.count, --totals.live);
  lower(totals.bytes, totals.live_bytes -= tensor.bytes);
  shared().tensors.live_bytes -= tensor.bytes;
}

}  // namespace

void add_tensor(std::uint64_t address, std::uint64_t bytes, int device, Index stack,
                std::uint64_t reserved_bytes) {
  note_buffer_made(address, Layer::tensor, bytes, channel::join_stacks(0, stack));
  const Lock lock(mutex);
  channel::Tensors& all = shared().tensors;
  const KnownSite* known = sites.find(site_key(stack, device));
  if (known == nullptr) known = add_site(stack, device);
  TensorSite* site = known != nullptr ? all.sites.find(known->site) : nullptr;
  if (const Tensor* old = live.find(address)) subtract(*old);
  if (site == nullptr || live.put(address, {bytes, known->site, any_capture()}) == nullptr) {
    live.erase(address);
    return note_loss(channel::lost_tensors);
  }
  if (site->purpose == channel::Purpose::other) begin_step();
  if (site->purpose == channel::Purpose::forward && !std::exchange(in_model_call, true))
    ++all.now.model_calls;

  channel::TensorTotals& totals = totals_to_change(*site);
  raise(totals.count, ++totals.live, all.now);
  raise(totals.bytes, totals.live_bytes += bytes, all.now);
  totals.for_backward = recorded_operation != 0 && (recorded_operation == stack ||
                                                    recorded_operation == known->inside_operation);
  all.reserved_peak_bytes = std::max(all.reserved_peak_bytes, reserved_bytes);
  all.live_bytes += bytes;
  if (all.live_bytes <= all.peak_bytes) return;
  all.peak_bytes = all.live_bytes;
  all.time_of_peak = all.now;
  ++all.peak_number;
}

void remove_tensor(std::uint64_t address) {
  {
    const Lock lock(mutex);
    const Tensor* tensor = live.find(address);
    if (tensor == nullptr) return;
    subtract(*tensor);
    live.erase(address);
  }
  if (is_graph_argument(address))
    note_buffer_freed(address, Layer::tensor, channel::join_stacks(0, python_stack()));
}

void note_recorded_operation(Index stack) { recorded_operation = stack; }

void note_backward_pass() {
  const Lock lock(mutex);
  ++shared().tensors.backward_passes;
  begin_step();
}

std::uint64_t freeze_tensors() {
  const Lock lock(mutex);
  channel::Tensors& all = shared().tensors;
  for (TensorSite& site : all.sites.all()) site.at_shortage = site.now;
  all.time_of_shortage = all.now;
  return ++all.shortage_number;
}

std::optional<LiveTensor> find_tensor(std::uint64_t address) {
  const Lock lock(mutex);
  const Tensor* tensor = live.find(address);
  const TensorSite* site = tensor != nullptr ? shared().tensors.sites.find(tensor->site) : nullptr;
  if (site == nullptr) return {};
  return LiveTensor{tensor->bytes, site->stack, tensor->made_in_capture};
}

}  // namespace gpudoctor::recorder
