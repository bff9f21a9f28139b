#include "collectors/sanitizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collectors/program_output.hpp"
#include "logs/regex.hpp"
#include "model/text.hpp"
#include "supervisor/executable.hpp"
#include "supervisor/files.hpp"
#include "supervisor/owners.hpp"
#include "supervisor/source_files.hpp"

namespace gpudoctor::collectors {
namespace {

constexpr const char* sanitizer_log = "log";

std::vector<std::string> sanitizer_options(const CheckPlan& plan) {
  std::vector<std::string> words{"--tool", plan.checker, "--target-processes", "all", "--demangle",
                                 "simple", "--strip-paths", "no",
                                 // It takes about 3 ms to print each error.
                                 "--print-limit", "1000",
                                 // The first run has judged the calls that fail.
                                 "--report-api-errors", "no"};
  words.insert(words.end(), {"--show-backtrace", plan.device_stacks ? "device" : "no"});
  // Without a gap, an overrun may land in the next buffer.
  if (plan.checker == checker::memcheck) words.insert(words.end(), {"--padding", "256"});
  // A copy would seem to read unset memory after a launch that was not checked.
  if (plan.checker == checker::initcheck && plan.launches != 0)
    words.insert(words.end(), {"--check-api-memory-access", "no"});
  for (const std::string& symbol : plan.kernels)
    words.insert(words.end(), {"--kernel-name", "kne=" + symbol});
  if (plan.launches != 0)
    words.insert(words.end(), {"--launch-count", std::to_string(plan.launches)});
  return words;
}

void start_under_sanitizer(supervisor::RunOptions& options, RunState& state) {
  const auto plan = std::ranges::find_if(options.checks, &CheckPlan::uses_sanitizer);
  if (plan == options.checks.end()) return;
  std::vector<std::string> command{find_sanitizer(), "--log-file",
                                   state.sanitizer.emplace() / sanitizer_log};
  std::ranges::move(sanitizer_options(*plan), std::back_inserter(command));
  options.command.insert(options.command.begin(), command.begin(), command.end());
}

std::string sanitizer_failure(std::string_view log, const RunState& state) {
  static const logs::Regex own_error(
      R"(========= (?P<text>(Internal Sanitizer Error|Error: (Target application|Device not|)"
      R"(Unsupported|Failed to|Could not|Couldn't|No attachable|CUPTI))[^\n]*))");
  if (logs::Captures found; own_error.capture(log, found))
    return "compute-sanitizer said: " + printable(found["text"]);
  if (contains(log, "errors were not printed"))
    return "compute-sanitizer found more errors than it printed";
  if (contains(log, " SUMMARY: ")) return "";
  auto lines = split(state.end_of_output, '\n');
  std::erase(lines, "");
  return lines.empty() ? "compute-sanitizer did not finish"
                       : "compute-sanitizer did not finish, after: " + printable(lines.back());
}

void add_printed_site(Process& process, const std::string& file, std::optional<int> line,
                      const std::string& function, const RunState& state) {
  if (!line) return;
  Site site{.file = file, .line = line, .function = function};
  site.stack = {{file, line, function, "", "cuda", supervisor::owner_of_device_file(file)}};
  site.source = supervisor::source_line(file, *line, state.started).value_or("");
  process.printed_sites.push_back(std::move(site));
}

/// An unfinished log may end inside an error. A line without text follows each whole one.
std::string_view whole_errors_in(std::string_view log) {
  std::size_t end = 0;
  for (const std::string_view gap : {"\n=========\n", "\n========= \n"}) {
    if (const std::size_t at = log.rfind(gap); at != std::string_view::npos)
      end = std::max(end, at + gap.size());
  }
  return log.substr(0, end);
}

void add_sanitizer_log(const RunState& state, Evidence& evidence) {
  if (!state.sanitizer) return;
  const std::string log =
      supervisor::read_text(*state.sanitizer / sanitizer_log, 256 * mib).value_or("");
  evidence.check_failure = sanitizer_failure(log, state);
  logs::Reader reader;
  reader.feed(evidence.exit && !evidence.was_stopped() ? log : whole_errors_in(log));
  add_program_output(evidence, reader.evidence().processes);
  for (Process& process : evidence.processes) {
    bool has_errors = false;
    for (const Event& event : process.events) {
      const auto* error = std::get_if<KernelError>(&event.data);
      if (error == nullptr) continue;
      has_errors = true;
      add_printed_site(process, error->file, error->line, error->kernel, state);
      add_printed_site(process, error->other_file, error->other_line, error->other_function, state);
    }
    if (!has_errors) process.sampled_launches.clear();
  }
}

}  // namespace

std::string find_sanitizer() {
  using supervisor::variable;
  std::string folders = variable("PATH");
  for (const std::string& toolkit : {variable("CUDA_HOME"), variable("CUDA_PATH")}) {
    if (!toolkit.empty()) folders += fmt::format(":{}/bin", toolkit);
  }
  if (variable("CUDA_HOME").empty()) folders += ":/usr/local/cuda/bin";
  const std::string found = supervisor::find_program("compute-sanitizer", folders);
  return contains(found, "/") ? found : "";
}

const Collector sanitizer{.name = "read compute-sanitizer's log",
                          .prepare = start_under_sanitizer,
                          .collect = add_sanitizer_log};

}  // namespace gpudoctor::collectors
