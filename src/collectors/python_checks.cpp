#include "collectors/python_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/embedded_file.hpp"
#include "model/evidence_json.hpp"
#include "model/output_file.hpp"
#include "model/text.hpp"
#include "supervisor/files.hpp"
#include "supervisor/owners.hpp"
#include "supervisor/site_reader.hpp"
#include "supervisor/source_files.hpp"

namespace gpudoctor::collectors {

std::span<const EmbeddedFile> python_check_files();

namespace {

/// With this name, the log's patterns take a checker's frames in a traceback for a library's.
std::filesystem::path folder_in(const TemporaryFolder& temporary) {
  return temporary.path() / "python-packages";
}

void install_checkers(supervisor::RunOptions& options, RunState& state) {
  std::vector<std::string_view> wanted;
  if (has_checker(options.checks, checker::stream_order)) wanted.emplace_back("streams");
  if (has_checker(options.checks, checker::finite_values)) {
    wanted.emplace_back("values");
    // JAX's check ends the program at any NaN, which the user's own run must not suffer.
    if (options.quiet) wanted.emplace_back("jax");
  }
  if (wanted.empty()) return;
  const std::filesystem::path folder = folder_in(state.python_checks.emplace());
  std::filesystem::create_directory(folder);
  for (const auto& [name, text] : python_check_files())
    write_file(folder / fmt::format("{}.py", name), text);
  const std::string own = supervisor::variable("PYTHONPATH");
  options.environment["PYTHONPATH"] = folder.string() + (own.empty() ? "" : ":") + own;
  options.environment["GPUDOCTOR_PYTHON_CHECKS"] = fmt::format("{}", fmt::join(wanted, ","));
}

/// A checker gives only the files, lines and functions of a stack.
void complete_site(Site& site, const RunState& state) {
  for (Frame& frame : site.stack) {
    frame.language = "python";
    frame.owner =
        supervisor::owner_of_python_file(frame.file, frame.file == site.stack.back().file);
  }
  supervisor::point_at_own_frame(site, true);
  if (site.line)
    site.source = supervisor::source_line(site.file, *site.line, state.started).value_or("");
}

void add_results(const Json& results, const RunState& state, Process& process) {
  get_field(results, "framework_checks", process.framework_checks);
  get_field(results, "non_finite", process.non_finite);
  if (auto& origin = process.non_finite) {
    for (Site* site : {&origin->site, &origin->backward_site, &origin->reached_site})
      complete_site(*site, state);
  }
  std::vector<StreamConflict> conflicts;
  get_field(results, "stream_conflicts", conflicts);
  for (StreamConflict& conflict : conflicts) {
    for (Site* site : {&conflict.buffer.allocated_at, &conflict.earlier.launch.site,
                       &conflict.later.launch.site})
      complete_site(*site, state);
    process.stream_conflicts.push_back(std::move(conflict));
  }
}

void add_python_results(const RunState& state, Evidence& evidence) {
  if (!state.python_checks) return;
  for (const auto& file : supervisor::entries_of(folder_in(*state.python_checks))) {
    if (file.extension() != ".json") continue;
    const Json results = parse_json(supervisor::read_text(file).value_or(""));
    ProcessId id{.host = host_name()};
    get_field(results, "pid", id.pid);
    auto& processes = evidence.processes;
    auto process =
        std::ranges::find(processes, id.pid, [](const Process& each) { return each.id.pid; });
    // A process that never reached the driver may still have made the value.
    if (process == processes.end()) process = processes.insert(process, {.id = id});
    add_results(results, state, *process);
  }
}

}  // namespace

const Collector python_checks{.name = "read the results of its checks inside Python",
                              .prepare = install_checkers,
                              .collect = add_python_results};

}  // namespace gpudoctor::collectors
