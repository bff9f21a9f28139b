#include "recorder/python_stack.hpp"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>

#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"

// A program makes its calls from the same few stacks again and again. So the usual path only hashes
// the frames' positions and finds the stack under that hash, without a lock.

namespace gpudoctor::recorder {
namespace {

constexpr std::uint32_t max_depth = 256;
constexpr std::uint64_t index_mask = channel::max_python_frames;

/// Each entry has the upper bits of a hash, and a stack in the lower ones. A collision replaces it.
constinit std::array<std::atomic<std::uint64_t>, 8192> recent{};

struct Store {
  unsigned generation;
  HashMap<Index, 1 << 18> frames;
  HashMap<channel::Name, 1 << 15> names;
  std::array<PythonFrame, max_depth> walked;
  std::array<char, PATH_MAX> text, resolved;
};

constinit Mutex mutex;
constinit Store store{};
constinit thread_local BackwardLink this_link{};

[[gnu::constructor]] void prepare_for_fork() { unlock_in_children<mutex>(); }

/// Visits the frames that have code, innermost first. Returns the stack that called the last one.
template <typename Visit>
Index walk(Visit visit) {
  const BackwardLink& link = this_link;
  std::uint32_t depth = 0;
  for (PythonFrame frame = PythonFrame::innermost(); frame; frame = frame.caller()) {
    if (!frame.has_code()) continue;
    if (frame == link.outer && frame.position() == link.outer_position) return link.engine;
    if (depth++ == max_depth) break;
    visit(frame);
  }
  // An exception in a backward pass leaves the link behind. The frame that it names is then gone.
  return link.outer ? 0 : link.engine;
}

std::atomic<std::uint64_t>& slot_for(std::uint64_t hash) { return recent[hash % recent.size()]; }

template <typename Make>
Index find_or_make(std::uint64_t hash, Make make) {
  hash = mix(hash, session.generation);
  const std::uint64_t entry = slot_for(hash).load(std::memory_order_acquire);
  if (((entry ^ hash) & ~index_mask) == 0) return entry & index_mask;
  const Lock lock(mutex);
  if (std::exchange(store.generation, session.generation) != session.generation) {
    store.frames.clear();
    store.names.clear();
  }
  const Index stack = make();
  slot_for(hash).store((hash & ~index_mask) | stack, std::memory_order_release);
  return stack;
}

channel::Name name_of(const char* text) {
  const std::uint64_t key = hash_of_text(text);
  if (const channel::Name* known = store.names.find(key)) return *known;
  const channel::Name name = store_name(text);
  store.names.put(key, name);
  return name;
}

/// The supervisor has another working directory, so it needs absolute paths.
channel::Name file_of(PythonFrame frame) {
  frame.copy_file(store.text);
  const int saved_errno = errno;
  const bool resolved = store.text[0] != '/' && store.text[0] != '<' &&
                        realpath(store.text.data(), store.resolved.data()) != nullptr;
  errno = saved_errno;
  return name_of(resolved ? store.resolved.data() : store.text.data());
}

bool has_room(Priority priority) {
  return priority == Priority::major || shared().python_frames.size() < index_mask / 2;
}

Index append(std::uint64_t key, const channel::PythonFrame& frame) {
  const Index index = shared().python_frames.append(frame);
  if (index != 0) store.frames.put(key, index);
  return index;
}

[[gnu::cold, gnu::noinline]] Index store_stack(Priority priority) {
  std::uint32_t depth = 0;
  Index stack = walk([&](PythonFrame frame) { store.walked[depth++] = frame; });
  if (depth == max_depth) note_loss(channel::python_stack_cut);
  while (depth-- > 0) {
    const PythonFrame frame = store.walked[depth];
    const std::uint64_t key = mix(mix(0, stack), frame.position()) | 1;
    if (const Index* known = store.frames.find(key)) {
      stack = *known;
    } else if (const int line = frame.line(); line > 0) {
      if (!has_room(priority)) return 0;
      const channel::Name file = file_of(frame);
      frame.copy_function(store.text);
      stack = file != 0 ? append(key, {stack, file, name_of(store.text.data()), line}) : 0;
      if (stack == 0) return 0;
    }
  }
  return stack;
}

}  // namespace

Index python_stack(Priority priority) {
  std::uint64_t hash = 0;
  const Index outer = walk([&](PythonFrame frame) { hash = mix(hash, frame.position()); });
  if (hash == 0) return outer;
  // Once the table is half full, the two priorities give different answers.
  return find_or_make(mix(hash, outer) + (has_room(priority) ? 0 : 1),
                      [&] { return store_stack(priority); });
}

BackwardLink link_to_backward(Index backward_stack, Index forward_stack) {
  const std::uint64_t key = mix(mix(1, backward_stack), forward_stack) | 1;
  const auto store_engine = [&] {
    const Index* known = store.frames.find(key);
    if (known != nullptr) return *known;
    return append(key, {.caller = backward_stack, .forward = forward_stack});
  };
  BackwardLink link{find_or_make(key, store_engine), PythonFrame::innermost()};
  while (link.outer && !link.outer.has_code()) link.outer = link.outer.caller();
  if (link.outer) link.outer_position = link.outer.position();
  return link;
}

BackwardLink exchange_link(const BackwardLink& link) { return std::exchange(this_link, link); }

}  // namespace gpudoctor::recorder
