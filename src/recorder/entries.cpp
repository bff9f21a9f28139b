#include "recorder/entries.hpp"

#include <dlfcn.h>

#include <cstring>
#include <tuple>
#include <type_traits>

#include "recorder/assembly.hpp"
#include "recorder/captures.hpp"
#include "recorder/contexts.hpp"
#include "recorder/copies.hpp"
#include "recorder/copy_targets.hpp"
#include "recorder/entry_list.hpp"
#include "recorder/free_memory.hpp"
#include "recorder/graphs.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/host_memory.hpp"
#include "recorder/kernels.hpp"
#include "recorder/launches.hpp"
#include "recorder/memory_calls.hpp"
#include "recorder/streams.hpp"
#include "recorder/timeline.hpp"

namespace gpudoctor::recorder {

struct Entry {
  const char* symbol;
  const char* name;
  int version;
  bool per_thread;
  bool has_twin;
  void* (*wrapper)();
  // The real function depends on how the program found ours. A linked call goes to the next library
  // in the search order, which may be another preload. A looked-up call goes to the driver.
  std::atomic<void*> linked{};
  std::atomic<void*> looked_up{};
};

namespace {

using channel::Side;

Entry* entry_for_lookup(const char* name, int version, bool per_thread);

/// The per-thread default stream came with CUDA 7.
constexpr int twin_version(int version) { return version < 7000 ? 7000 : version; }

/// Each of these hooks serves a family of calls. Any other hook has the signature of its call.
struct LooksUp {};
constexpr LooksUp looks_up;
constexpr auto may_fail = [](Call& call, auto...) { return call(); };
constexpr auto makes_current = [](Call& call, CUcontext context) {
  const CUresult result = call();
  if (ok(result) && context != nullptr) note_success(awaits_context);
  return result;
};
constexpr auto waits = [](Call& call, auto...) { return wait_for_device(call); };
constexpr auto queues_briefly = [](Call& call, auto... all) {
  return queue_work(call, std::get<CUstream>(std::tuple(all...)), false);
};
constexpr auto queues_at_length = [](Call& call, auto... all) {
  return queue_work(call, std::get<CUstream>(std::tuple(all...)), true);
};
constexpr auto copies_to_device = [](Call& call, CUdeviceptr to, const void* from,
                                     std::size_t bytes, auto... stream) {
  return make_copy(call, linear_copy(to, Side::device, key_of(from), Side::host, bytes), stream...);
};
constexpr auto copies_to_host = [](Call& call, void* to, CUdeviceptr from, std::size_t bytes,
                                   auto... stream) {
  return make_copy(call, linear_copy(key_of(to), Side::host, from, Side::device, bytes), stream...);
};
template <Side Both>
constexpr auto copies_within =
    [](Call& call, CUdeviceptr to, CUdeviceptr from, std::size_t bytes, auto... stream) {
      return make_copy(call, linear_copy(to, Both, from, Both, bytes), stream...);
    };
constexpr auto copies_on_device = copies_within<Side::device>;
constexpr auto copies = copies_within<Side::any>;
constexpr auto copies_rows = [](Call& call, const CUDA_MEMCPY2D* copy, auto... stream) {
  return make_copy(call, pitched_copy(copy), stream...);
};
constexpr auto copies_to_peer = [](Call& call, CUdeviceptr to, CUcontext, CUdeviceptr from,
                                   CUcontext, std::size_t bytes, auto... stream) {
  return copy_untimed(call, linear_copy(to, Side::device, from, Side::device, bytes), stream...);
};
constexpr auto copies_volume = [](Call& call, const CUDA_MEMCPY3D* copy, auto... stream) {
  return copy_untimed(call, volume_copy(copy), stream...);
};
constexpr auto fills = [](Call& call, CUdeviceptr to, auto value, std::size_t count,
                          auto... stream) {
  return make_copy(call, fill_of(to, count * sizeof value, sizeof value, count, 1), stream...);
};
constexpr auto fills_rows = [](Call& call, CUdeviceptr to, std::size_t pitch, auto value,
                               std::size_t count, std::size_t rows, auto... stream) {
  return make_copy(call, fill_of(to, pitch, sizeof value, count, rows), stream...);
};
constexpr auto allocates_pinned = [](Call& call, void** address, std::size_t bytes, auto...) {
  return allocate_pinned(call, address, bytes);
};
constexpr auto finds_in_module = [](Call& call, auto, auto, CUmodule module, const char* name) {
  return get_global(call, module, nullptr, name);
};
constexpr auto finds_in_library = [](Call& call, auto, auto, CUlibrary library, const char* name) {
  return get_global(call, nullptr, library, name);
};
constexpr auto creates_context = [](Call& call, CUcontext* context, auto... rest) {
  return create_context(call, context, std::get<sizeof...(rest) - 1>(std::tuple(rest...)));
};
constexpr auto unloads_code = [](Call& call, auto /*code*/) {
  forget_kernel_handles();
  return call();
};
constexpr auto launches_together = [](Call& call, auto... all) {
  return launch_kernel(call, all..., nullptr);
};
constexpr auto launches_unseen = [](Call& call, auto...) {
  note_loss(channel::unseen_launches);
  return delay_all_streams(call);
};
constexpr auto delays_context = [](Call& call, auto...) { return delay_all_streams(call); };
constexpr auto begins_capture = [](Call& call, CUstream stream, auto...) {
  return begin_capture(call, stream);
};
constexpr auto adds_node = [](Call& call, CUgraphNode* node, auto... rest) {
  return add_any_node(call, node, std::get<sizeof...(rest) - 1>(std::tuple(rest...)));
};
constexpr auto instantiates = [](Call& call, CUgraphExec* executable, CUgraph graph, auto...) {
  return instantiate_graph(call, executable, graph, 0);
};
constexpr auto updates_graph = [](Call& call, CUgraphExec executable, CUgraph graph, auto...) {
  return update_graph(call, executable, graph);
};

/// The first argument of that type, or null.
template <typename Type>
Type first_of_type(auto... arguments) {
  if constexpr ((std::is_same_v<Type, decltype(arguments)> || ...)) {
    return std::get<Type>(std::tuple(arguments...));
  } else {
    return nullptr;
  }
}

/// Null only for a call that takes no stream.
CUstream stream_of(const Call& call, auto... all) {
  const bool on_stream = (std::is_same_v<CUstream, decltype(all)> || ...);
  return on_stream ? call.resolve(first_of_type<CUstream>(all...)) : nullptr;
}

/// These add the call to the timeline, and leave the rest to another hook.
template <channel::Span::Kind Kind, auto& Hook>
constexpr auto in_timeline = [](Call& call, auto... all) {
  auto hook = [&] { return Hook(call, all...); };
  if (!keeps_timeline()) return hook();
  return call_in_timeline(Kind, stream_of(call, all...), first_of_type<CUevent>(all...),
                          Deferred(hook));
};
template <auto& Hook>
constexpr auto allocating = in_timeline<channel::Span::allocation, Hook>;
constexpr auto loads_code = in_timeline<channel::Span::code_load, may_fail>;
constexpr auto syncs_stream = in_timeline<channel::Span::stream_sync, waits>;
constexpr auto syncs_event = in_timeline<channel::Span::event_sync, waits>;
constexpr auto syncs_device = in_timeline<channel::Span::device_sync, waits>;
constexpr auto records_event = in_timeline<channel::Span::event_record, queues_briefly>;
constexpr auto awaits_event = in_timeline<channel::Span::stream_wait, queues_at_length>;

/// The function may run, and read what the stream has copied, before the call returns.
constexpr auto calls_host = [](Call& call, CUstream stream, auto...) {
  if (checks_stream_order()) {
    note_host_wait(call.resolve(stream));
    release_awaited_targets();
  }
  return queue_work(call, stream, true);
};

void follow_order(const Call& call, auto... all) {
  note_order_of(call, stream_of(call, all...), first_of_type<CUevent>(all...));
  release_awaited_targets();
}

template <typename... Rest>
CUresult look_up(CUresult (*real)(const char*, void**, int, cuuint64_t, Rest...), const char* name,
                 void** found, int version, cuuint64_t flags, Rest... rest) {
  const CUresult result = real(name, found, version, flags, rest...);
  if (!ok(result) || *found == nullptr) return result;
  Entry* entry =
      entry_for_lookup(name, version, (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0);
  if (entry == nullptr) return result;
  // A newer driver may have a newer function, with a signature unknown here, under the same name.
  void* known = *found;
  if (version != entry->version && !ok(real(name, &known, entry->version, flags, Rest{}...)))
    return result;
  if (known == *found) *found = hand_out(*entry, known);
  return result;
}

[[gnu::cold]] void* find_linked(Entry& entry) {
  // This also keeps the driver loaded, and so the address valid, if the program closes it.
  void* own = driver_symbol(entry.symbol);
  void* next = next_dlsym(RTLD_NEXT, entry.symbol);
  return entry.linked = next != nullptr ? next : own;
}

template <Entry& Which, auto& Hook, typename Pointer>
struct Wrapper;

template <Entry& Which, auto& Hook, typename... Arguments>
struct Wrapper<Which, Hook, CUresult (*)(Arguments...)> {
  static CUresult linked(Arguments... arguments) {
    void* target = Which.linked;
    return run(target != nullptr ? target : find_linked(Which), arguments...);
  }
  static CUresult looked_up(Arguments... arguments) { return run(Which.looked_up, arguments...); }
  static void* address() { return reinterpret_cast<void*>(looked_up); }

  static CUresult run(void* target, Arguments... arguments) {
    const auto real = reinterpret_cast<CUresult (*)(Arguments...)>(target);
    if (real == nullptr) return CUDA_ERROR_NOT_FOUND;
    if (this_thread.inside) return real(arguments...);
    this_thread.inside = true;
    const CUresult result = prepare_to_record() ? record(real, arguments...) : real(arguments...);
    this_thread.inside = false;
    return result;
  }

  static CUresult record(CUresult (*real)(Arguments...), Arguments... arguments) {
    if constexpr (std::is_same_v<decltype(Hook), const LooksUp&>) {
      return look_up(real, arguments...);
    } else {
      // Capturing by value takes fewer instructions than a reference to each argument.
      auto make_call = [=] { return real(arguments...); };
      Call call(Which.name, Which.per_thread, make_call);
      // CUDA does not work in a child that was forked after it started, so we record only failures.
      if (session.forked_after_init) return call.finish(call());
      const CUresult result = call.finish(Hook(call, arguments...));
      if (checks_stream_order() && ok(result)) follow_order(call, arguments...);
      return result;
    }
  }
};

}  // namespace

// cuda.h renames most of these with macros, so the outermost macro must paste or quote each name.
#define GPUDOCTOR_DEFINE(id, symbol, name, Type, version, per_thread, has_twin, hook)          \
  extern Entry id;                                                                             \
  constinit Entry id{                                                                          \
      symbol, name, version, per_thread, has_twin, Wrapper<id, hook, Type>::address};          \
  extern "C" [[gnu::used]] constinit const Type id##_export = Wrapper<id, hook, Type>::linked; \
  GPUDOCTOR_EXPORT(symbol, #id "_export")
#define GPUDOCTOR_ONE(symbol, name, version, hook)                                                 \
  GPUDOCTOR_DEFINE(entry_##symbol, #symbol, #name, PFN_##name##_v##version, version, false, false, \
                   hook)
#define GPUDOCTOR_TWIN(symbol, name, version, suffix, hook)                                       \
  GPUDOCTOR_DEFINE(entry_##symbol, #symbol, #name, PFN_##name##_v##version, version, false, true, \
                   hook)                                                                          \
  GPUDOCTOR_DEFINE(entry_##symbol##suffix, #symbol #suffix, #name, PFN_##name##_v##version,       \
                   twin_version(version), true, true, hook)
GPUDOCTOR_ENTRIES(GPUDOCTOR_ONE, GPUDOCTOR_TWIN)

namespace {

#define GPUDOCTOR_LIST_ONE(symbol, name, version, hook) &entry_##symbol,
#define GPUDOCTOR_LIST_TWIN(symbol, name, version, suffix, hook) \
  &entry_##symbol, &entry_##symbol##suffix,
constexpr Entry* entries[] = {GPUDOCTOR_ENTRIES(GPUDOCTOR_LIST_ONE, GPUDOCTOR_LIST_TWIN)};

Entry* entry_for_lookup(const char* name, int version, bool per_thread) {
  Entry* newest = nullptr;
  for (Entry* entry : entries) {
    if (entry->version > version || (entry->has_twin && entry->per_thread != per_thread) ||
        std::strcmp(entry->name, name) != 0)
      continue;
    if (newest == nullptr || entry->version > newest->version) newest = entry;
  }
  return newest;
}

}  // namespace

Entry* entry_for_symbol(const char* symbol) {
  if (symbol == nullptr || symbol[0] != 'c' || symbol[1] != 'u') return nullptr;
  for (Entry* entry : entries) {
    if (std::strcmp(entry->symbol, symbol) == 0) return entry;
  }
  return nullptr;
}

void* hand_out(Entry& entry, void* real) {
  if (real != entry.wrapper()) entry.looked_up = real;
  return entry.wrapper();
}

}  // namespace gpudoctor::recorder
