#include "recorder/python_frames.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "recorder/driver.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/mutex.hpp"
#include "recorder/python_layout.hpp"
#include "recorder/session.hpp"

namespace gpudoctor::recorder {
namespace {

// These are the same in every version.
constexpr int type_of_object = 8;
constexpr int basic_size_of_type = 32;
constexpr int content_of_bytes = 32;
constexpr int length_of_string = 16;
constexpr int flags_of_string = 32;
constexpr std::uint8_t compact_flag = 1 << 5;
constexpr std::uint8_t ascii_flag = 1 << 6;
constexpr char first_internal_owner = 3;

struct Interpreter {
  PythonLayout layout;
  const char* (*thread_state)();
  int (*is_finalizing)();
  int (*line_at)(const void* code, int offset);
  const char* code_type;
};

constinit Mutex mutex;
constinit Interpreter python{};
constinit std::atomic<bool> found = false;

template <typename Value = const char*>
[[gnu::no_sanitize_address]] Value read(const char* object, std::ptrdiff_t offset) {
  Value value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

template <typename Pointer>
bool look_up(Pointer& pointer, const char* name) {
  void* symbol = next_dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) dlerror();
  pointer = reinterpret_cast<Pointer>(symbol);
  return symbol != nullptr;
}

/// The text starts like "3.12.3 (main". Layouts are final from the first release candidate on, and
/// forks of CPython put their name after the number.
const PythonLayout* layout_for(const char* version) {
  if (std::strncmp(version, "3.", 2) != 0) return nullptr;
  char* rest = nullptr;
  const long minor = std::strtol(version + 2, &rest, 10);
  rest += std::strspn(rest, ".0123456789");
  if (std::strncmp(rest, "rc", 2) == 0) rest += std::strspn(rest, "rc0123456789");
  if (*rest == '+') ++rest;
  const auto* known = std::ranges::find(python_layouts, minor, &PythonLayout::minor);
  return *rest == ' ' && known != python_layouts.end() ? known : nullptr;
}

bool describe(Interpreter& interpreter, const char* version) {
  const PythonLayout* layout = layout_for(version);
  const char* type_type = nullptr;
  if (layout == nullptr || !look_up(type_type, "PyType_Type") ||
      !look_up(interpreter.code_type, "PyCode_Type") ||
      !look_up(interpreter.thread_state, "PyGILState_GetThisThreadState") ||
      !look_up(interpreter.line_at, "PyCode_Addr2Line") ||
      !look_up(interpreter.is_finalizing,
               layout->minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing"))
    return false;
  interpreter.layout = *layout;
  // Free-threaded and reference-tracing builds give every object a longer header.
  return read(interpreter.code_type, type_of_object) == type_type &&
         read<std::ptrdiff_t>(interpreter.code_type, basic_size_of_type) == layout->code_size;
}

/// Before 3.12 a code object has no serial number, and a new one often gets the address of one that
/// was freed. The start of its line table and the end of its file's name tell the two apart.
std::uint64_t fingerprint(const char* code) {
  const PythonLayout& layout = python.layout;
  const char* file = read(code, layout.file);
  std::uint64_t hash = mix(key_of(read(code, layout.name)), read<int>(code, layout.first_line));
  hash = mix(hash, read<std::uint64_t>(read(code, layout.lines), content_of_bytes));
  if ((read<std::uint8_t>(file, flags_of_string) & compact_flag) == 0) return hash;
  const auto length = read<std::ptrdiff_t>(file, length_of_string);
  return mix(hash + length, read<std::uint64_t>(file, layout.ascii_text + length - 8));
}

char* append_utf8(char* out, char32_t letter) {
  // Python holds the bytes of a file's name that are not UTF-8 as these surrogates.
  if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
    *out++ = static_cast<char>(letter);
    return out;
  }
  int following = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(0xff80 >> following | letter >> (6 * following));
  while (following-- > 0) *out++ = static_cast<char>(0x80 | (letter >> (6 * following) & 0x3f));
  return out;
}

/// Python's own conversion allocates, which needs the GIL.
void copy_string(const char* string, std::span<char> text) {
  constexpr int longest_letter = 4;
  const auto flags = read<std::uint8_t>(string, flags_of_string);
  const std::ptrdiff_t width = flags >> 2 & 7;
  const char* letters =
      string + ((flags & ascii_flag) != 0 ? python.layout.ascii_text : python.layout.wide_text);
  const auto length =
      (flags & compact_flag) != 0 ? read<std::ptrdiff_t>(string, length_of_string) : 0;
  char* out = text.data();
  for (std::ptrdiff_t i = 0; i < length && out + longest_letter < &text.back(); ++i) {
    out = append_utf8(out, width == 1   ? read<std::uint8_t>(letters, i)
                           : width == 2 ? read<std::uint16_t>(letters, i * width)
                                        : read<std::uint32_t>(letters, i * width));
  }
  *out = 0;
}

}  // namespace

void find_python() {
  Interpreter interpreter{};
  const char* (*version)() = nullptr;
  if (!look_up(version, "Py_GetVersion")) {
    if (look_up(version, "PyPy_GetVersion")) note_loss(channel::unknown_python);
    return;
  }
  if (!describe(interpreter, version())) return note_loss(channel::unknown_python);
  const Lock lock(mutex);
  if (!found) python = interpreter;
  found = true;
}

bool is_python_finalizing() {
  return found.load(std::memory_order_acquire) && python.is_finalizing() != 0;
}

PythonFrame PythonFrame::innermost() {
  if (!found.load(std::memory_order_acquire) || python.is_finalizing() != 0) return {};
  const char* state = python.thread_state();
  if (state == nullptr) return {};
  const char* frame = read(state, python.layout.current_frame);
  // Shutdown frees the states of daemon threads, and leaves their frames alone. It sets this flag
  // first, so what we read was still valid if the flag is clear.
  if (python.is_finalizing() != 0) return {};
  if (frame != nullptr && python.layout.in_c_frame != PythonLayout::absent)
    frame = read(frame, python.layout.in_c_frame);
  return PythonFrame(frame);
}

PythonFrame PythonFrame::caller() const { return PythonFrame(read(frame_, python.layout.caller)); }

const char* PythonFrame::code() const {
  // From 3.14 on, the lowest bits are a tag.
  return reinterpret_cast<const char*>(read<std::uintptr_t>(frame_, python.layout.code) &
                                       ~std::uintptr_t{7});
}

bool PythonFrame::has_code() const {
  const PythonLayout& layout = python.layout;
  if (layout.owner != PythonLayout::absent && frame_[layout.owner] >= first_internal_owner)
    return false;
  return code() != nullptr && read(code(), type_of_object) == python.code_type;
}

std::uint64_t PythonFrame::position() const {
  const PythonLayout& layout = python.layout;
  const std::uint64_t place = layout.minor >= 11
                                  ? read<std::uint64_t>(frame_, layout.instruction)
                                  : mix(key_of(code()), read<int>(frame_, layout.instruction));
  return layout.version != PythonLayout::absent
             ? place ^ std::uint64_t{read<std::uint32_t>(code(), layout.version)} << 40
             : mix(place, fingerprint(code()));
}

int PythonFrame::line() const {
  const PythonLayout& layout = python.layout;
  // 3.9 counts bytes, 3.10 counts instructions of two bytes, and later versions keep a pointer.
  const std::ptrdiff_t offset =
      layout.minor >= 11   ? read(frame_, layout.instruction) - (code() + layout.code_size)
      : layout.minor == 10 ? std::ptrdiff_t{2} * read<int>(frame_, layout.instruction)
                           : read<int>(frame_, layout.instruction);
  return python.line_at(code(), static_cast<int>(offset));
}

void PythonFrame::copy_file(std::span<char> text) const {
  copy_string(read(code(), python.layout.file), text);
}

void PythonFrame::copy_function(std::span<char> text) const {
  copy_string(read(code(), python.layout.name), text);
}

}  // namespace gpudoctor::recorder
