#pragma once

#include <chrono>
#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "logs/reader.hpp"
#include "model/evidence.hpp"
#include "model/temporary_folder.hpp"
#include "stacks/reader.hpp"
#include "supervisor/supervisor.hpp"

namespace gpudoctor::collectors {

struct DumpSettings {
  std::string file;  ///< as CUDA_COREDUMP_FILE; empty if dumps are off
  std::optional<TemporaryFolder> temporary;
  std::filesystem::file_time_type since;
  std::vector<std::string> caveats;
};

struct StallStacks {
  stacks::Reader reader;
  std::map<pid_t, Stacks> by_process;
  double read_at_ms = 0;     ///< into the stall
  bool has_changed = false;  ///< a process now waits for something else
};

struct LoadReadings {
  std::vector<GpuUnderLoad> gpus;
  std::future<std::vector<GpuUnderLoad>> pending;
  std::chrono::steady_clock::time_point next;
  std::chrono::milliseconds interval{0};
};

struct NanSearch {
  std::string line;  ///< the unfinished one
  std::uint64_t lines = 0;
  std::uint64_t bytes = 0;
  bool has_standard_output = false;
  std::optional<Event> found;
  std::map<std::string, Quote> infinite_results;  ///< by the word that names them
};

/// What collectors keep while a program runs.
struct RunState {
  logs::Reader output;
  bool output_is_shared = false;  ///< `output` may hold another job's lines
  std::string end_of_output;
  std::vector<std::string> watched_command;  ///< empty for a scenario's program
  DumpSettings dumps;
  std::set<std::string> caveats;  ///< of collectors that failed while the program ran
  StallStacks stacks;
  std::optional<LoadReadings> load;  ///< only under --why slow
  std::optional<NanSearch> nan_search;
  // Where these checkers write their results.
  std::optional<TemporaryFolder> python_checks;
  std::optional<TemporaryFolder> sanitizer;
  std::filesystem::file_time_type started = std::filesystem::file_time_type::clock::now();
};

/// A source of evidence beside the recorder.
struct Collector {
  std::string_view name;  ///< completes "gpudoctor could not ...", should it fail
  /// Called before the program starts. May be null.
  void (*prepare)(supervisor::RunOptions&, RunState&) = nullptr;
  /// Called at each wakeup of the supervisor. May be null.
  void (*follow)(const supervisor::Supervisor&, supervisor::Wakeup, RunState&) = nullptr;
  /// Adds to what the recorder saw. It may be called several times while the program runs.
  void (*collect)(const RunState&, Evidence&) = nullptr;
};

void prepare_all(supervisor::RunOptions& options, RunState& state);
void follow_all(const supervisor::Supervisor& supervisor, supervisor::Wakeup wakeup,
                RunState& state);

/// A collector that fails leaves a caveat in the evidence, and the others still run.
void collect(const Collector& collector, const RunState& state, Evidence& evidence);
void collect_all(const RunState& state, Evidence& evidence);

}  // namespace gpudoctor::collectors
