#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/arguments.hpp"
#include "diagnosis/causes.hpp"
#include "diagnosis/exceptions.hpp"
#include "diagnosis/fault.hpp"
#include "library_api/functions.hpp"
#include "model/error_codes.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

struct HostSuspect {
  const Launch* launch = nullptr;
  const HostArgument* argument = nullptr;
  bool is_member = false;
  bool is_proven = false;  ///< a dump shows that the kernel used it
};

/// Returns nothing if the word may be a number, or a pointer that the kernel never uses.
std::optional<HostSuspect> weigh(const Process& process, const Launch& launch,
                                 const HostArgument& argument) {
  const auto is_pointer = takes_pointer(launch, argument.position);
  const std::string_view type = parameter_type(launch, argument.position);
  const bool is_number = type.ends_with("long") || type == "double";
  if (is_number || (argument.address < 4 * gib && !is_pointer.value_or(false))) return {};
  HostSuspect suspect{&launch, &argument, argument.inside_struct || !is_pointer.value_or(true)};
  // The structs of frameworks and libraries have unused room, which often holds old addresses.
  const bool is_foreign = !launch.is_from_own_cpp() || launch.is_built_in();
  // A guard page or a freed argument is a better reason than a member that may be unused.
  const bool has_other_reason =
      process.guard || std::ranges::any_of(launch.buffers, &BufferArgument::freed);
  const auto access = process.exception ? process.exception->access : std::nullopt;
  const bool is_only_read = type.ends_with("const*") || type.ends_with("const&");
  if ((suspect.is_member && (is_foreign || has_other_reason)) ||
      (is_only_read && access && access->operation != "read"))
    return {};
  const auto address = faulting_address(process);
  if (!address) return suspect;
  // A large array may reach far, but device buffers lie only a few GiB from the host's mappings.
  const std::uint64_t distance = *address - argument.address + mib;
  suspect.is_proven = distance < 16 * mib;
  return suspect.is_proven || (!suspect.is_member && distance < gib) ? std::optional(suspect)
                                                                     : std::nullopt;
}

std::optional<HostSuspect> find_host_argument(const Process& process) {
  std::optional<HostSuspect> best;
  for (const Launch& launch : process.suspects) {
    for (const HostArgument& argument : launch.host_arguments) {
      const auto suspect = weigh(process, launch, argument);
      if (suspect && (!best || (best->is_member && !suspect->is_member))) best = suspect;
    }
  }
  return best;
}

std::string fix_for(const HostSuspect& suspect) {
  const auto& [launch, argument, is_member, is_proven] = suspect;
  if (const auto* function = library_api::function_named(launch->library_call)) {
    const auto [name, type] = function->parameter(argument->position - 1);
    if (type == library_api::Type::scalar) {
      return fmt::format(
          "The handle's pointer mode is CUBLAS_POINTER_MODE_DEVICE, so {} must be in device "
          "memory. Call cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST) before this call.",
          name);
    }
    if (contains(function->name(), "Batched") && !contains(function->name(), "Strided"))
      return "The array of pointers must itself be in device memory. cudaMalloc one, and copy the "
             "pointers into it.";
  }
  if (launch->site.has_python())
    return "Move that tensor or array to the GPU before the call: x.cuda() in PyTorch, "
           "cupy.asarray(x) in CuPy.";
  if (parameter_type(*launch, argument->position).ends_with('&'))
    return "A reference passes the host's address. Take this parameter by value, or take a pointer "
           "to device memory.";
  if (argument->region == region::image && is_member) {
    return "If the class has virtual functions, its table is the host's: construct the object in a "
           "kernel.\nOtherwise copy what the member points to into a cudaMalloc buffer, and store "
           "that pointer.";
  }
  if (is_member) {
    return "Copying a struct does not copy what its members point to. cudaMalloc a buffer for that "
           "member, cudaMemcpy the data, and store the device pointer in the struct.";
  }
  std::string general(host_pointer.fix);
  if (argument->region != region::image) return general;
  return "If it is a __device__ or __constant__ variable, use it in the kernel directly, or pass "
         "what cudaGetSymbolAddress gives.\n" +
         general;
}

void check_host_pointer(ProcessScope& scope) {
  const Failure* fault = first_fault(scope, {code::illegal_address, code::invalid_address_space});
  const auto& exception = scope.process.exception;
  const bool is_on_chip = exception && exception->access &&
                          (exception->access->space == memory_space::shared ||
                           exception->access->space == memory_space::local);
  const auto suspect =
      fault != nullptr && !is_on_chip ? find_host_argument(scope.process) : std::nullopt;
  if (!suspect) return;
  const HostArgument& argument = *suspect->argument;
  const bool is_certain =
      suspect->is_proven || (!suspect->is_member && scope.process.suspects.size() == 1);
  const char* where = argument.region == region::stack   ? "the host's stack"
                      : argument.region == region::image ? "the host program's own static data"
                                                         : "memory from new, malloc or a container";
  Finding finding{
      .confidence = is_certain ? Confidence::confirmed : Confidence::likely,
      .facts = {Remark{"pointer", fmt::format("{:#x} is in {}, which is neither pinned nor managed",
                                              argument.address, where)}},
      .fix = fix_for(*suspect)};
  Candidate& found = report_fault(scope, {fault, nullptr, "", suspect->launch}, std::move(finding));
  found.finding.summary = fmt::format("{}{} points to host memory, which the GPU cannot reach",
                                      suspect->is_member ? "a member of " : "",
                                      describe_argument(*suspect->launch, argument.position));
  // The mistake is in the call, and not at the line that met it.
  auto& related = found.finding.related_locations;
  const auto call = std::ranges::find(related, Role::launch, &Location::role);
  if (auto& location = found.finding.location;
      is_certain && location && location->role == Role::fault && call != related.end())
    std::swap(*location, *call);
  if (is_certain) return;
  found.finding.facts.emplace_back(Remark{
      "unsettled",
      fmt::format("if the kernel never uses this pointer, the fault is another illegal address{}",
                  exception ? "" : "; `watch --core-dump` gives its line")});
}

}  // namespace

const Cause host_pointer{
    .id = "host-pointer",
    .category = Category::bad_access,
    .split_from = &illegal_address,
    .rule = check_host_pointer,
    .fix =
        "Pass a buffer from cudaMalloc, and cudaMemcpy the data into it. If you have one, pass the "
        "pointer itself, and not its address.",
};

}  // namespace gpudoctor::diagnosis
