#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/rules.hpp"
#include "diagnosis/setup.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {

namespace {

/// The library that any sign of this kind names.
std::string library_named(const ProcessScope& scope, EventKind kind) {
  for (const Event* event : scope.events(kind)) {
    if (std::string library = detail(*event, "library"); !library.empty()) return library;
  }
  return "a CUDA library";
}

/// A handle takes tens of MiB, so with this much free it was not memory that it lacked.
void report_handle_with_room(ProcessScope& scope) {
  const Failure* failure = scope.failure([](const Failure& candidate) {
    return candidate.quote && candidate.call.ends_with("Create") && !candidate.library.empty() &&
           candidate.shortage && candidate.shortage->free_bytes > 2 * gib;
  });
  if (failure == nullptr) return;
  scope.explain([&](const Failure& other) { return other.library == failure->library; });
  scope.report(
      {.confidence = Confidence::possible,
       .summary = failure->library +
                  " could not start: most often, it does not suit the driver or its other parts",
       .evidence = {clue(*failure),
                    {ruled_out,
                     "memory: " + format_bytes(*failure->shortage->free_bytes) + " were free"}},
       .fix = "`gpudoctor probe` checks the driver; LD_DEBUG=libs shows which copies load."},
      failure->order);
}

}  // namespace

void missing_library(ProcessScope& scope) {
  report_handle_with_room(scope);
  const std::string missing =
      library_named(scope, EventKind::library_missing) + " is needed, and was not found";
  const std::string differs =
      library_named(scope, EventKind::library_version_differs) + " was found in the wrong version";
  if (report_events(
          scope,
          {{EventKind::library_missing,
            {missing,
             "Install that library in the major version named, or add its folder to "
             "LD_LIBRARY_PATH. Another major version will not do."}},
           {EventKind::library_version_differs,
            {differs,
             "Another copy shadows the one that the program was built for. Try with "
             "LD_LIBRARY_PATH unset; LD_DEBUG=libs shows which copy loads."}},
           {EventKind::built_without_cuda,
            {"this build of the framework has no CUDA in it",
             "Install the framework's CUDA build; no driver or toolkit will change this one."}}})) {
    give_way_if_inferred(scope);
    return;
  }
  report_codes(
      scope, {code::jit_compiler_not_found},
      {"the driver's PTX compiler, libnvidia-ptxjitcompiler, was not found",
       "Reinstall the driver. In a container, let the NVIDIA Container Toolkit mount it."});
}

}  // namespace gpudoctor::diagnosis
