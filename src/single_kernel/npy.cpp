#include "single_kernel/npy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <vector>

#include "model/text.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::single_kernel {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 65535;

/// Returns the text after 'key': in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = colon == header.npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == header.npos) throw UsageError(fmt::format("its header has no '{}'", key));
  return header.substr(start);
}

const Element& element_of(std::string_view description) {
  const std::string_view code = description.substr(1, description.find(description[0], 1) - 1);
  const auto found = std::ranges::find_if(elements(), [&](const Element& element) {
    return code.size() == 3 && code.substr(1) == element.npy && code.find_first_of("<|=") == 0;
  });
  if (found != elements().end()) return *found;
  throw UsageError(fmt::format("its type, {}, is no plain little-endian number; use astype()",
                               printable(code.substr(0, 20))));
}

/// Parses the lengths of the axes from a tuple such as "(3, 4)".
std::vector<std::uint64_t> shape_of(std::string_view tuple) {
  if (!tuple.starts_with('(') || tuple.find(')') == tuple.npos)
    throw UsageError("its shape is damaged");
  tuple = tuple.substr(1, tuple.find(')') - 1);
  std::vector<std::uint64_t> shape;
  for (std::size_t at = 0; (at = tuple.find_first_not_of(", L", at)) != tuple.npos;) {
    const auto [end, error] =
        std::from_chars(&tuple[at], tuple.data() + tuple.size(), shape.emplace_back());
    if (error != std::errc{}) throw UsageError("its shape is damaged");
    at = end - tuple.data();
  }
  return shape;
}

std::string_view header_of(std::string_view file) {
  if (file.starts_with("PK")) throw UsageError("it is an .npz archive; use numpy.save");
  if (!file.starts_with(magic) || file.size() < magic.size() + 6)
    throw UsageError("it is no .npy file");
  const int version = static_cast<unsigned char>(file[magic.size()]);
  if (version < 1 || version > 3)
    throw UsageError(fmt::format("it has .npy format {}, and 1 to 3 can be read", version));
  const Element& field = *element_named(version == 1 ? "uint16" : "uint32");
  const auto length = static_cast<std::size_t>(field.load(&file[magic.size() + 2]));
  const std::size_t start = magic.size() + 2 + field.bytes;
  if (length > std::min(longest_header, file.size() - start))
    throw UsageError("its header is cut short, or longer than 64 KiB");
  return file.substr(start, length);
}

}  // namespace

NpyLayout parse_npy(std::string_view file) {
  const std::string_view header = header_of(file);
  NpyLayout layout{&element_of(value_of(header, "descr")), 1,
                   static_cast<std::size_t>(header.data() - file.data()) + header.size()};
  const auto shape = shape_of(value_of(header, "shape"));
  for (const std::uint64_t length : shape) {
    if (__builtin_mul_overflow(layout.count, length, &layout.count))
      throw UsageError("its shape overflows");
  }
  if (value_of(header, "fortran_order").starts_with("True") &&
      std::ranges::count_if(shape, [](std::uint64_t length) { return length > 1; }) > 1) {
    throw UsageError(
        "it is in Fortran order, so the order to use is unclear; save a.ravel('C') or "
        "a.ravel('F')");
  }
  const std::uint64_t held = (file.size() - layout.data_offset) / layout.element->bytes;
  if (held < layout.count)
    throw UsageError(fmt::format("it is cut short: {} of {} elements", held, layout.count));
  return layout;
}

NpyFile::NpyFile(const std::string& path, const Element* raw) {
  try {
    std::error_code error;
    const std::size_t size = std::filesystem::file_size(path, error);
    if (error || size == 0) throw UsageError(error ? error.message() : "it is empty");
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) throw UsageError(std::strerror(errno));
    void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (address == MAP_FAILED) throw UsageError(std::strerror(errno));
    bytes_.reset(static_cast<char*>(address), [size](char* start) { munmap(start, size); });
    layout_ = raw != nullptr ? NpyLayout{raw, size / raw->bytes} : parse_npy({bytes_.get(), size});
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

}  // namespace gpudoctor::single_kernel
