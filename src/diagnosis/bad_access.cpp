#include "diagnosis/bad_access.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/arguments.hpp"
#include "diagnosis/exceptions.hpp"
#include "diagnosis/facts.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::uint64_t int_limit = std::uint64_t{1} << 31;

constexpr const char* wide_index_fix =
    "Compute the index in 64 bits: cast before you multiply, as in (size_t)row * columns + column.";

/// Triton and Numba pass null pointers of their own to every kernel.
bool has_hidden_arguments(const Launch& launch) {
  return std::ranges::any_of(launch.site.stack, [](const Frame& frame) {
    return frame.owner == owner::framework &&
           (contains(frame.file, "triton") || contains(frame.file, "numba"));
  });
}

/// The user can change a kernel or its launch only if it is theirs.
bool is_users_kernel(const Process& process, const Launch& launch) {
  if (process.exception && process.exception->site.is_known()) return true;
  return launch.is_from_own_cpp();
}

void add_fix(Finding& finding, std::string_view fix) {
  constexpr std::ptrdiff_t most_fixes = 3;
  if (std::ranges::count(finding.fix, '\n') + 1 >= most_fixes) return;
  finding.fix += fmt::format("{}{}", finding.fix.empty() ? "" : "\n", fix);
}

void explain_shared(const KernelException& exception, const Launch& launch, bool has_launch,
                    Finding& finding) {
  const std::uint64_t declared = exception.static_shared_bytes.value_or(0);
  const std::uint64_t given = launch.dynamic_shared_bytes;
  const std::uint64_t element = exception.access ? exception.access->bytes : 0;
  finding.facts.emplace_back(Remark{
      "shared", fmt::format("the kernel declares {}{}",
                            declared != 0 ? format_bytes(declared) : "no fixed size",
                            !has_launch  ? ""
                            : given == 0 ? ", and the launch gave it no dynamic shared memory"
                                         : ", and the launch gave it " + format_bytes(given))});
  if (has_launch && given == 0 && declared == 0) {
    add_fix(finding,
            "An `extern __shared__` array gets its size from the launch. Give it in bytes: "
            "kernel<<<grid, block, count * sizeof(T)>>>.");
  } else if (given != 0 && element > 1) {
    add_fix(
        finding,
        fmt::format("The launch's size is in bytes, and {} bytes hold only {} of {} bytes. If you "
                    "meant a count, pass count * sizeof(T).",
                    format_count(given), counted(given / element, "element"), element));
  }
  add_fix(finding,
          "Check this line's index against the shared array's size, also for a block that is "
          "larger than the tile.");
}

void explain_heap(Finding& finding) {
  finding.facts.emplace_back(Remark{
      "heap", "the kernel calls malloc or new, which return null once the device heap is full"});
  add_fix(finding,
          "Check malloc's result. The heap has 8 MiB by default; raise it before the first launch, "
          "with cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes).");
}

void explain_null_arguments(const Process& process, const Launch& launch, Finding& finding) {
  if (has_hidden_arguments(launch)) return;
  bool unknown = launch.has_null_argument && launch.zero_arguments.empty();
  std::vector<std::string> nulls;
  for (const int position : launch.zero_arguments) {
    const auto is_pointer = takes_pointer(launch, position);
    const bool in_all = std::ranges::all_of(process.suspects, [&](const Launch& each) {
      return std::ranges::count(each.zero_arguments, position) != 0;
    });
    if (is_pointer.value_or(false)) {
      nulls.push_back(fmt::format("{} is a null pointer{}", describe_argument(launch, position),
                                  in_all ? "" : " in some of the launches that were in flight"));
    }
    unknown = unknown || !is_pointer;
  }
  if (nulls.empty() && unknown)
    finding.facts.emplace_back(
        Remark{"zero", "a pointer-sized argument is 0; is it a null pointer?"});
  for (const std::string& text : nulls) finding.facts.emplace_back(Remark{"null", text});
  if (nulls.empty() || launch.site.has_python()) return;
  add_fix(finding,
          "If the kernel needs the null argument, allocate it and check cudaMalloc's result. A "
          "function that allocates it must take the pointer by reference.");
}

void explain_large_counts(const Launch& launch, Finding& finding) {
  const auto large = std::ranges::find_if(launch.buffers, [&](const BufferArgument& buffer) {
    const std::uint64_t element = element_bytes(launch, buffer.position);
    return buffer.allocated_at.pool.empty() && element != 0 && buffer.bytes / element > int_limit;
  });
  const double threads =
      static_cast<double>(volume(launch.grid)) * static_cast<double>(volume(launch.block));
  if (large == launch.buffers.end() && threads <= static_cast<double>(int_limit)) return;
  const std::string count =
      large == launch.buffers.end()
          ? fmt::format("the grid has {} threads",
                        format_count(volume(launch.grid) * volume(launch.block)))
          : fmt::format("{} has {} elements", describe_argument(launch, large->position),
                        format_count(large->bytes / element_bytes(launch, large->position)));
  finding.facts.emplace_back(Remark{"too many", count + ", and an int index overflows at 2^31"});
  if (!launch.site.has_python()) add_fix(finding, wide_index_fix);
}

/// Says how far the address is from the nearest buffer among the arguments.
void explain_address(const Launch& launch, std::uint64_t address, std::uint64_t element,
                     Finding& finding) {
  const auto distance = [&](const BufferArgument& buffer) {
    return address < buffer.address
               ? buffer.address - address
               : address - buffer.address - std::min(buffer.bytes, address - buffer.address);
  };
  const auto nearest = std::ranges::min_element(launch.buffers, {}, distance);
  std::string text = fmt::format("{:#x}", address);
  if (!is_near_null(address) && nearest != launch.buffers.end() &&
      nearest->allocated_at.pool.empty()) {
    const bool before = address < nearest->address;
    text += fmt::format(", {} {} of {}", format_bytes(distance(*nearest)),
                        before ? "before the start" : "past the end",
                        describe_argument(launch, nearest->position));
    const std::uint64_t elements = distance(*nearest) / std::max<std::uint64_t>(element, 1);
    if (before && elements > int_limit / 2 && elements < 3 * int_limit) {
      text += ", where an int index lands after it overflows at 2^31";
      add_fix(finding, wide_index_fix);
    }
  }
  finding.facts.emplace_back(Remark{"address", text});
}

std::string explain_global(const ProcessScope& scope, const Launch& launch, std::string_view verb,
                           Finding& finding) {
  const auto& exception = scope.process.exception;
  const auto address = faulting_address(scope.process);
  const bool may_be_null = !address || is_near_null(*address);
  if (address)
    explain_address(launch, *address, exception && exception->access ? exception->access->bytes : 0,
                    finding);
  for (const BufferArgument& buffer : launch.buffers) {
    // A pool's block has neither the size nor the line of the tensor in it.
    if (buffer.allocated_at.pool.empty())
      finding.facts.emplace_back(fact_of(buffer, scope.run.observations));
  }
  if (may_be_null && exception && exception->calls_malloc) explain_heap(finding);
  if (may_be_null) explain_null_arguments(scope.process, launch, finding);
  if (address && may_be_null) {
    add_fix(finding, "Find which pointer on this line is null, and where it should have been set.");
    return fmt::format("{} through a null pointer", verb == "touched" ? "went" : verb);
  }
  explain_large_counts(launch, finding);
  if (exception && is_users_kernel(scope.process, launch)) {
    add_fix(finding,
            "Check this line's index against its buffer. Look for a missing bounds check, an index "
            "that comes from data, and an int that overflows at 2^31.");
  } else if (exception) {
    add_fix(
        finding,
        "The kernel is a library's. Check the sizes, indices and pointers that you give it, and "
        "try a smaller input, since sizes past 2^31 may overflow.");
  } else if (!finding.fix.empty()) {
    add_fix(finding, scope.cause().fix);
  }
  return fmt::format("{} an illegal address", verb == "wrote" ? "wrote to" : verb);
}

/// A dump leaves launches of one kernel, which may differ in their arguments. This has the buffers
/// that they share, and the arguments that are 0 in any of them.
Launch common_launch(const Process& process) {
  const auto& suspects = process.suspects;
  if (suspects.empty() || (suspects.size() > 1 && !process.exception)) return {};
  Launch common = suspects.front();
  for (const Launch& other : suspects) {
    if (other.kernel != common.kernel) return {};
    std::erase_if(common.buffers, [&](const BufferArgument& buffer) {
      return std::ranges::none_of(other.buffers, [&](const BufferArgument& each) {
        return each.position == buffer.position && each.address == buffer.address;
      });
    });
    for (const int position : other.zero_arguments) {
      if (std::ranges::count(common.zero_arguments, position) == 0)
        common.zero_arguments.push_back(position);
    }
  }
  return common;
}

}  // namespace

std::string explain_bad_access(const ProcessScope& scope, Finding& finding) {
  const auto& suspects = scope.process.suspects;
  const auto& exception = scope.process.exception;
  const Launch launch = common_launch(scope.process);
  if (!exception || !exception->access) return explain_global(scope, launch, "touched", finding);
  const MemoryAccess& access = *exception->access;
  const char* verb = access.operation == "read"    ? "read"
                     : access.operation == "write" ? "wrote"
                                                   : "touched";
  if (access.space == memory_space::shared) {
    const bool sizes_agree = std::ranges::all_of(suspects, [&](const Launch& each) {
      return each.site.is_known() &&
             each.dynamic_shared_bytes == suspects.front().dynamic_shared_bytes;
    });
    explain_shared(*exception, launch, sizes_agree && !suspects.empty(), finding);
    return fmt::format("{} outside its shared memory",
                       access.operation == "atomic" ? "went" : verb);
  }
  if (access.space != memory_space::local) return explain_global(scope, launch, verb, finding);
  add_fix(finding,
          "Check this line's index against the size of the array that the function declares.");
  return fmt::format("{} outside a local array, on its thread's stack", verb);
}

}  // namespace gpudoctor::diagnosis
