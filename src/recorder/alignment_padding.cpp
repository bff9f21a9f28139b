#include "recorder/alignment_padding.hpp"

#include "channel/progress.hpp"
#include "recorder/guard.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

using Bytes = decltype(channel::DevicePage::alignment_padding)::value_type;

constexpr Bytes paint{0xa7, 0xd3, 0xb9, 0xe5, 0x9d, 0xc1, 0xeb, 0xf3,
                      0xa7, 0xd3, 0xb9, 0xe5, 0x9d, 0xc1, 0xeb, 0xf3};

struct Probe {
  channel::Launch launch;
  channel::Buffer buffer;
  Index context;
  bool open;
};

constinit Mutex mutex;
constinit std::array<Probe, channel::max_padding_checks> probes{};
constinit std::uint64_t oldest = 0;
constinit std::uint64_t next = 0;

std::size_t painted_bytes(const Allocation& allocation) {
  return std::min<std::size_t>(slack_of(allocation), paint.size());
}

void report(const Probe& probe, const Bytes& found) {
  auto& overruns = shared().overruns;
  // The damage stays, so each later launch shows it again.
  for (const channel::ResolvedLaunch& known : overruns.all()) {
    if (known.buffers[0].number == probe.buffer.number) return;
  }
  std::uint32_t reach = paint.size();
  while (found[reach - 1] == paint[reach - 1]) --reach;
  if (overruns.size() < overruns.capacity) overruns.append({probe.launch, reach, {probe.buffer}});
}

void check_arrived() {
  for (std::uint64_t position = oldest; position < next; ++position) {
    Probe& probe = probes[position % probes.size()];
    if (probe.open && channel::progress(shared(), probe.launch.stream - 1) >=
                          channel::end_of(probe.launch.number)) {
      const Bytes& found =
          shared().pages[probe.context - 1].alignment_padding[position % probes.size()];
      if (found != paint) report(probe, found);
      probe.open = false;
    }
    if (!probe.open && position == oldest) ++oldest;
  }
}

}  // namespace

void paint_padding(Context& context, const Allocation& allocation) {
  const Lock lock(mutex);
  if (context.own_stream == nullptr) {
    CUstream stream = nullptr;
    if (!ok(driver.create_stream(&stream, CU_STREAM_NON_BLOCKING))) return;
    context.own_stream = stream;
  }
  driver.copy_to_device(allocation.address + allocation.bytes, paint.data(),
                        painted_bytes(allocation), context.own_stream);
  driver.synchronize_stream(context.own_stream);
}

[[gnu::noinline]] bool queue_padding_checks(Context& context, CUstream stream,
                                            const channel::Launch& launch) {
  bool queued = false;
  for (std::uint32_t i = 0; i < launch.pointers.count; ++i) {
    const auto allocation = find_allocation(launch.pointers.values[i]);
    if (!allocation || slack_of(*allocation) == 0 || context.own_stream == nullptr) continue;
    const Lock lock(mutex);
    if (next - oldest == probes.size()) check_arrived();
    if (next - oldest == probes.size()) {
      note_loss(channel::lost_padding_checks);
      break;
    }
    const std::size_t position = next++ % probes.size();
    probes[position] = {launch,
                        {.number = allocation->number,
                         .address = allocation->address,
                         .bytes = allocation->bytes,
                         .stack = allocation->stack,
                         .position = launch.pointers.positions[i],
                         .guarded = 1},
                        context.index,
                        true};
    Bytes& copy = page_of(context).alignment_padding[position] = paint;
    driver.copy_to_host(copy.data(), allocation->address + allocation->bytes,
                        painted_bytes(*allocation), stream);
    queued = true;
  }
  return queued;
}

void read_padding_checks() {
  if (session.settings.guard_alignment == 0) return;
  const Lock lock(mutex);
  check_arrived();
}

}  // namespace gpudoctor::recorder
