#include "recorder/lookups.hpp"

#include <cstring>

#include "recorder/call_stack.hpp"
#include "recorder/mutex.hpp"

namespace gpudoctor::recorder {
namespace {

constinit Mutex mutex;

}  // namespace

void note_lookup(const char* kernel_name) {
  const Index stack = capture_stack(0).index;
  const Lock lock(mutex);
  auto& lookups = shared().lookups;
  for (channel::Lookup& known : lookups.all()) {
    if (channel::native_part(known.stack) != channel::native_part(stack)) continue;
    if (std::strcmp(text_of(known.name), kernel_name) != 0) known.several = 1;
    return;
  }
  if (lookups.size() < lookups.capacity)
    lookups.append({stack, store_name(kernel_name), 0, now_ns(CLOCK_REALTIME)});
}

}  // namespace gpudoctor::recorder
