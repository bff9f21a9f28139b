#include "recorder/alignment_padding.hpp"

#include "channel/progress.hpp"
#include "recorder/guard.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

using Bytes = decltype(channel::DevicePage::alignment_padding)::value_type;

constexpr Bytes pattern{0xa7, 0xd3, 0xb9, 0xe5, 0x9d, 0xc1, 0xeb, 0xf3,
                        0xa7, 0xd3, 0xb9, 0xe5, 0x9d, 0xc1, 0xeb, 0xf3};

struct Check {
  channel::Launch launch;
  channel::Buffer buffer;
  Index context;
  bool open;
};

constinit Mutex mutex;
constinit std::array<Check, channel::max_padding_checks> checks{};
constinit std::uint64_t oldest = 0;
constinit std::uint64_t next = 0;

std::size_t filled_bytes(const Allocation& allocation) {
  return std::min<std::size_t>(alignment_padding_of(allocation), pattern.size());
}

void report(const Check& check, const Bytes& found) {
  auto& overruns = shared().overruns;
  // The overwritten bytes stay, so each later launch would report the same buffer again.
  for (const channel::ResolvedLaunch& known : overruns.all()) {
    if (known.buffers[0].number == check.buffer.number) return;
  }
  std::uint32_t reach = pattern.size();
  while (found[reach - 1] == pattern[reach - 1]) --reach;
  if (overruns.size() < overruns.capacity) overruns.append({check.launch, reach, {check.buffer}});
}

void check_arrived() {
  for (std::uint64_t position = oldest; position < next; ++position) {
    Check& check = checks[position % checks.size()];
    if (check.open && channel::progress(shared(), check.launch.stream - 1) >=
                          channel::end_of(check.launch.number)) {
      const Bytes& found =
          shared().pages[check.context - 1].alignment_padding[position % checks.size()];
      if (found != pattern) report(check, found);
      check.open = false;
    }
    if (!check.open && position == oldest) ++oldest;
  }
}

}  // namespace

void fill_padding(Context& context, const Allocation& allocation) {
  const Lock lock(mutex);
  if (context.own_stream == nullptr) {
    CUstream stream = nullptr;
    if (!ok(driver.create_stream(&stream, CU_STREAM_NON_BLOCKING))) return;
    context.own_stream = stream;
  }
  driver.copy_to_device(allocation.address + allocation.bytes, pattern.data(),
                        filled_bytes(allocation), context.own_stream);
  driver.synchronize_stream(context.own_stream);
}

[[gnu::noinline]] std::uint32_t queue_padding_checks(Context& context, CUstream stream,
                                                     const channel::Launch& launch) {
  std::uint32_t queued = 0;
  for (std::uint32_t i = 0; i < launch.pointers.count; ++i) {
    const auto allocation = find_allocation(launch.pointers.values[i]);
    if (!allocation || alignment_padding_of(*allocation) == 0 || context.own_stream == nullptr)
      continue;
    const Lock lock(mutex);
    if (next - oldest == checks.size()) check_arrived();
    if (next - oldest == checks.size()) {
      note_loss(channel::lost_padding_checks);
      break;
    }
    const std::size_t position = next++ % checks.size();
    checks[position] = {launch,
                        {.number = allocation->number,
                         .address = allocation->address,
                         .bytes = allocation->bytes,
                         .stack = allocation->stack,
                         .position = launch.pointers.positions[i],
                         .guarded = 1},
                        context.index,
                        true};
    Bytes& copy = page_of(context).alignment_padding[position] = pattern;
    driver.copy_to_host(copy.data(), allocation->address + allocation->bytes,
                        filled_bytes(*allocation), stream);
    ++queued;
  }
  return queued;
}

void read_padding_checks() {
  if (session.settings.guard_alignment == 0) return;
  const Lock lock(mutex);
  check_arrived();
}

}  // namespace gpudoctor::recorder
