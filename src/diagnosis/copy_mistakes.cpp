#include "diagnosis/copy_mistakes.hpp"

#include <fmt/format.h>

#include <array>

#include "diagnosis/scope.hpp"
#include "model/error_codes.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

using Mistake = std::optional<CopyMistake>;

/// One end of a copy, with the words for it.
struct End : CopyEnd {
  const char* name;
  const char* preposition;
};

bool is_ordinary(const CopyEnd& end) {
  return end.region == region::stack || end.region == region::image || end.region == region::heap;
}

const char* noun_for(const Copy& copy) { return copy.fill_bytes != 0 ? "fill" : "copy"; }

/// From its first byte to its last.
std::uint64_t extent_of(const Copy& copy, const CopyEnd& end) {
  return end.pitch * (copy.rows - 1) + copy.row_bytes;
}

Mistake null_end(const Copy& copy, const End& end) {
  if (end.region != region::null) return {};
  return CopyMistake{fmt::format("the {} of a {} is a null pointer", end.name, noun_for(copy)),
                     "Allocate it first, and check the result. A function that allocates it must "
                     "take the pointer by reference.",
                     "", true};
}

Mistake freed_end(const Copy& copy, const End& end) {
  if (!end.buffer || !end.buffer->freed) return {};
  return CopyMistake{fmt::format("the {} of a {} had been freed", end.name, noun_for(copy)),
                     "Free the buffer after its last use. Look for an old pointer that was kept "
                     "across a resize, or an object whose copy freed it in its destructor."};
}

Mistake wrong_side(const Copy& copy, const End& end) {
  if (end.declared != "device" || !is_ordinary(end)) return {};
  if (copy.fill_bytes != 0) {
    return CopyMistake{
        "a fill of device memory was given host memory",
        "Pass the pointer from cudaMalloc itself, not its address. Use memset for host memory."};
  }
  const bool is_source = end.name == std::string_view("source");
  const CopyEnd& other = is_source ? copy.to : copy.from;
  CopyMistake mistake{fmt::format("the {} of a {}-to-{} copy is host memory", end.name,
                                  copy.from.declared, copy.to.declared)};
  if (other.region == region::device) {
    const char* kind = is_source ? "cudaMemcpyHostToDevice" : "cudaMemcpyDeviceToHost";
    mistake.summary +=
        fmt::format(", and its {} is device memory", is_source ? "destination" : "source");
    mistake.fix =
        other.declared == "device"
            ? fmt::format("Give the direction as {}.", kind)
            : fmt::format(
                  "The destination comes first: swap the two pointers.\nIf they are in the right "
                  "order, the direction is wrong: use {}.",
                  kind);
    return mistake;
  }
  mistake.fix =
      "Pass the pointer that cudaMalloc set, and not its address or the host's buffer. A "
      "function that allocates it must take the pointer by reference.";
  if (end.region == region::image) {
    mistake.fix =
        fmt::format("For a __device__ or __constant__ variable, use {}.\n{}",
                    is_source ? "cudaMemcpyFromSymbol" : "cudaMemcpyToSymbol", mistake.fix);
  }
  return mistake;
}

Mistake narrow_pitch(const Copy& copy, const End& end) {
  if (copy.rows < 2 || end.pitch >= copy.row_bytes) return {};
  return CopyMistake{
      fmt::format("a {}'s rows are {} wide, and its {}'s pitch is only {}", noun_for(copy),
                  counted(copy.row_bytes, "byte"), end.name, format_count(end.pitch)),
      "A pitch is in bytes, like the width. Use what cudaMallocPitch returned, or for a plain "
      "array, columns * sizeof(T)."};
}

std::string type_of_size(std::uint64_t bytes) {
  if (bytes == sizeof(float)) return "sizeof(float) or sizeof(int)";
  if (bytes == sizeof(double)) return "sizeof(double)";
  return "perhaps the size of an element";
}

void name_the_slip(const Copy& copy, std::uint64_t room, CopyMistake& mistake) {
  constexpr std::uint64_t largest_element = 16;
  const std::uint64_t bytes = copy.row_bytes * copy.rows;
  const std::uint64_t factor = bytes % room == 0 ? bytes / room : 0;
  if (room == sizeof(void*)) {
    mistake.hint = "8 bytes is the size of a pointer";
    mistake.fix = "The allocation seems to use sizeof(pointer). Allocate count * sizeof(*pointer).";
  } else if (factor > 1 && factor == copy.fill_bytes) {
    mistake.hint = fmt::format(
        "the fill is {} times the buffer, and each of its values has {} bytes", factor, factor);
    mistake.fix = "This call counts values, not bytes. Pass the number of elements.";
  } else if (factor == 2) {
    mistake.hint = "that is twice the buffer, as sizeof(double) is twice sizeof(float)";
    mistake.fix = "Use the same element type and count in both lines: count * sizeof(*pointer).";
  } else if (factor > 2 && (factor > largest_element || factor % sizeof(float) != 0)) {
    mistake.hint = fmt::format("that is {} times the buffer", format_count(factor));
    mistake.fix = fmt::format(
        "One of the two sizes has a factor that the other lacks, such as a dimension or sizeof(T). "
        "If this call is right, allocate {}.",
        counted(bytes, "byte"));
  } else if (factor > 2) {
    mistake.hint = fmt::format("that is {} times the buffer, and {} is {}", factor, factor,
                               type_of_size(factor));
    mistake.fix = fmt::format(
        "Allocations count bytes, not elements. Allocate count * sizeof(T), which is {} here.\n"
        "If the allocation is right, this call multiplies by the element's size twice.",
        counted(bytes, "byte"));
  }
}

Mistake overrun(const Copy& copy, const End& end) {
  if (!end.buffer || end.buffer->bytes == 0) return {};
  const std::uint64_t room = end.buffer->bytes;
  const std::uint64_t offset = end.address - end.buffer->address;
  const std::uint64_t extent = extent_of(copy, end);
  if (offset <= room && extent <= room - offset) return {};
  const std::string holder =
      end.symbol.empty()
          ? fmt::format("a {}buffer of {}", end.region == region::pinned ? "pinned " : "",
                        format_bytes(room))
          : fmt::format("{}, which has {},", end.symbol, format_bytes(room));
  CopyMistake mistake{fmt::format("a {} of {} {} {}", noun_for(copy), format_bytes(extent),
                                  end.preposition, holder),
                      "Use one size in bytes for the allocation and for this call."};
  // Sizes are rounded, so a small overrun would not show in the summary.
  mistake.summary += fmt::format(" goes {} past its end", format_bytes(offset + extent - room));
  constexpr std::uint64_t absurd = std::uint64_t{1} << 62;
  if (extent > absurd) {
    mistake.hint = "as a signed number, the size is negative";
    mistake.fix =
        "An int overflowed at 2^31, or a subtraction went below 0. Compute the size in size_t.";
  } else if (offset >= room) {
    mistake.hint = offset == room ? "it starts just behind the buffer"
                                  : fmt::format("it starts in no buffer, {} behind the nearest",
                                                format_bytes(offset - room));
    mistake.fix =
        "Check the offset. A loop over chunks may run once too often, and adding to a T* counts "
        "elements, not bytes.";
  } else if (offset != 0) {
    mistake.hint = fmt::format("it starts {} into the buffer", format_bytes(offset));
    mistake.fix =
        "Shorten the last chunk to what is left, and check the offset: adding to a T* counts "
        "elements, while the size counts bytes.";
  } else if (copy.rows > 1 && end.pitch > copy.row_bytes) {
    mistake.hint = fmt::format("it has {} with a pitch of {}", counted(copy.rows, "row"),
                               counted(end.pitch, "byte"));
    mistake.fix =
        "Give each end its own pitch, and the height in rows. The buffer needs pitch * height "
        "bytes.";
  } else if (end.symbol.empty()) {
    name_the_slip(copy, room, mistake);
  } else {
    mistake.fix = fmt::format("Copy at most sizeof({}) bytes, or declare it larger.", end.symbol);
  }
  return mistake;
}

Mistake refused_by_runtime(const Failure& failure) {
  if (!failure.library_call) return {};
  if (has_code(failure, {code::invalid_symbol})) {
    return CopyMistake{
        failure.call + " was given something that is no __device__ or __constant__ variable",
        "Pass the variable itself, without quotes or &, from the file that defines it.\n"
        "For a pointer from cudaMalloc, use cudaMemcpy."};
  }
  if (has_code(failure, {code::invalid_memcpy_direction})) {
    return CopyMistake{failure.call + " was given a direction that contradicts it",
                       "Leave the direction out, or use cudaMemcpyDefault. The offset comes before "
                       "the direction."};
  }
  if (!has_code(failure, {code::invalid_pitch_value})) return {};
  return CopyMistake{
      failure.call + " was given a pitch that is less than its width",
      "A pitch is in bytes. Use what cudaMallocPitch or cudaMalloc3D returned, or for a plain "
      "array, columns * sizeof(T)."};
}

}  // namespace

std::optional<CopyMistake> mistake_in(const Failure& failure) {
  if (!failure.copy || has_code(failure, {code::invalid_symbol, code::invalid_memcpy_direction}))
    return refused_by_runtime(failure);
  const Copy& copy = *failure.copy;
  std::vector<End> ends{{copy.to, "destination", copy.fill_bytes != 0 ? "in" : "into"}};
  if (copy.fill_bytes == 0) ends.push_back({copy.from, "source", "from"});
  for (const auto check : {null_end, freed_end, wrong_side, narrow_pitch, overrun}) {
    for (const End& end : ends) {
      if (auto mistake = check(copy, end)) return mistake;
    }
  }
  return refused_by_runtime(failure);
}

CopyMistake mistake_in_crash(const Copy& copy, std::uint64_t address) {
  const bool at_destination = address - copy.to.address < extent_of(copy, copy.to);
  const CopyEnd& end = at_destination ? copy.to : copy.from;
  const char* name = at_destination ? "destination" : "source";
  if (address == end.address) {
    return {fmt::format("a copy crashed, because its {} is no valid host memory", name),
            "Allocate the host's buffer first, and keep it until the copy is done. A destination "
            "must not be const."};
  }
  return {
      fmt::format("a copy of {} crashed, because its {} on the host has at most {}",
                  format_bytes(extent_of(copy, end)), name, format_bytes(address - end.address)),
      "Make the host's buffer as large as the copy. Pass the buffer itself (vector.data()), not "
      "the address of a pointer or a container."};
}

}  // namespace gpudoctor::diagnosis
