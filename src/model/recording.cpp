#include "model/recording.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <ctime>

#include "model/evidence_json.hpp"
#include "model/format_version.hpp"
#include "model/text.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor {

GPUDOCTOR_JSON(VariantPlan, key("name", v.name), key("summary", v.summary),
               key("parameters", v.parameters), key("assumed", v.assumed),
               key("expected", v.expected), key("allowed", v.allowed), key("fixes", v.fixes),
               key("experiment", v.experiment), key("skipped", v.skipped),
               key("single_kernel", v.single_kernel))
GPUDOCTOR_JSON(ScenarioRecord, key("name", v.name), key("summary", v.summary),
               key("background", v.background))
GPUDOCTOR_JSON(Identity, key("hosts", v.hosts), key("users", v.users), key("homes", v.homes))
GPUDOCTOR_JSON(Recording, key("command", v.command), key("date", v.date), key("program", v.program),
               key("damage", v.damage), key("unknown_kinds", v.unknown_kinds),
               key("identity", v.identity))

namespace {

constexpr std::string_view format_name = "gpudoctor-recording";

void append(std::string& text, const char* kind, const Json& record) {
  text += dump_json(Json{{kind, record}}) + '\n';
}

void append_runs(std::string& text, const std::vector<Evidence>& runs) {
  for (const Evidence& run : runs) {
    Json record = run;
    record.erase("processes");
    if (run.machine) record["machine"].erase("signs");
    append(text, "run", record);
    // The first release reads events from process records alone.
    if (run.machine && !run.machine->events.empty())
      append(text, "process", {{"of_machine", true}, {"signs", run.machine->events}});
    for (const Process& process : run.processes) append(text, "process", process);
  }
}

template <typename Item>
Item& last_of(std::vector<Item>& items) {
  if (items.empty()) throw std::invalid_argument("a record is out of place");
  return items.back();
}

std::vector<Evidence>& current_runs(Recording& recording) {
  return recording.scenarios.empty() ? recording.runs
                                     : last_of(recording.scenarios.back().variants).runs;
}

void note_unknown(Recording& recording, const std::string& kind) {
  constexpr std::size_t most_listed = 8;
  constexpr std::size_t longest_name = 60;
  const std::string name = printable(kind.substr(0, longest_name));
  auto& names = recording.unknown_kinds;
  if (names.size() < most_listed && std::ranges::count(names, name) == 0) names.push_back(name);
}

/// A new kind of evidence is an object or a list. A new number or word only adds to a known kind.
template <typename Record>
Record read_noting_unknown(Recording& recording, const Json& json) {
  auto record = json.get<Record>();
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    if (value.is_structured() && !value.empty() && !has_key(record, key))
      note_unknown(recording, key);
  }
  return record;
}

/// The first release stored no situations.
void infer_situations(Evidence& run, const Process& process) {
  const auto names_wsl2 = [](const Check& check) {
    return check.detail.find("WSL2") != std::string::npos;
  };
  const auto is_wsl2_node = [](const Event& event) {
    return event.as<NodePath>().path == "/dev/dxg";
  };
  if (run.situation.words.empty() &&
      ((run.machine && std::ranges::any_of(run.machine->checks, names_wsl2)) ||
       std::ranges::any_of(process.events, is_wsl2_node)))
    run.situation.add("wsl2");
}

void add_process(Recording& recording, Json json) {
  if (json.contains("signs")) {
    std::erase_if(json["signs"].get_ref<Json::array_t&>(), [&](const Json& event) {
      const auto stored = event.get<StoredEvent>();
      if (kind_of(stored)) return false;
      note_unknown(recording, stored.name);
      return true;
    });
  }
  Evidence& run = last_of(current_runs(recording));
  auto process = read_noting_unknown<Process>(recording, json);
  infer_situations(run, process);
  if (run.machine && json.value("of_machine", false)) {
    run.machine->events = std::move(process.events);
  } else {
    run.processes.push_back(std::move(process));
  }
}

/// True for the record that ends the file.
bool add_record(Recording& recording, const Json& record) {
  if (record.contains("scenario")) {
    recording.scenarios.push_back(record["scenario"].get<ScenarioRecord>());
  } else if (record.contains("variant")) {
    last_of(recording.scenarios).variants.push_back({record["variant"].get<VariantPlan>()});
  } else if (record.contains("run")) {
    current_runs(recording).push_back(read_noting_unknown<Evidence>(recording, record["run"]));
  } else if (record.contains("process")) {
    add_process(recording, record["process"]);
  } else if (!record.contains("end")) {
    for (const auto& [key, value] : record.get_ref<const Json::object_t&>())
      note_unknown(recording, key);
  }
  return record.contains("end");
}

/// A recording that was pasted into a message may follow a few words or a Markdown fence.
std::string_view from_header(std::string_view text) {
  constexpr std::size_t reach = 4096;
  const std::string opening = fmt::format(R"({{"format":"{}")", format_name);
  if (text.starts_with('{')) return text;
  const std::size_t line_end = text.substr(0, reach).find('\n' + opening);
  return line_end == std::string_view::npos ? text : text.substr(line_end + 1);
}

Recording read_header(const Json& header) {
  refuse_newer_format("the recording", header.at("version").get<double>(), recording_version);
  return header.get<Recording>();
}

}  // namespace

Identity own_identity() {
  Identity identity{.hosts = {host_name()}};
  if (const passwd* account = getpwuid(getuid())) {
    identity.users.emplace_back(account->pw_name);
    identity.homes.emplace_back(account->pw_dir);
  }
  return identity;
}

Recording start_recording(std::string command) {
  return {.command = std::move(command),
          .date = fmt::format("{:%F}", fmt::gmtime(std::time(nullptr))),
          .identity = own_identity()};
}

std::string recording_text(const Recording& recording) {
  Json header{{"format", format_name}, {"version", recording_version}};
  header.update(Json(recording));
  std::string text = dump_json(header) + '\n';
  append_runs(text, recording.runs);
  for (const ScenarioRecord& scenario : recording.scenarios) {
    append(text, "scenario", scenario);
    for (const VariantRecord& variant : scenario.variants) {
      append(text, "variant", variant.plan);
      append_runs(text, variant.runs);
    }
  }
  append(text, "end", true);
  return text;
}

bool is_recording(std::string_view start) {
  start = from_header(start);
  constexpr std::size_t header_reach = 200;
  start = start.substr(0, header_reach);
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  // One that `jq -s` made into an array must be refused, not read as a log.
  if (first == std::string_view::npos || (start[first] != '{' && start[first] != '[')) return false;
  // A recording that was cut within its first words must not be taken for a clean log.
  const std::string opening = fmt::format(R"({{"format":"{}")", format_name);
  return start.find(fmt::format(R"("{}")", format_name)) != std::string_view::npos ||
         opening.starts_with(start.substr(first));
}

Recording parse_recording(std::string_view text) {
  std::optional<Recording> recording;
  bool ended = false;
  text = from_header(text);
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view record = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), record.size() + 1));
    if (record.find_first_not_of(" \t\r") == std::string_view::npos || record.starts_with("```"))
      continue;
    try {
      if (ended) throw std::invalid_argument("text follows the end");
      const Json json = parse_json(record);
      if (recording) {
        ended = add_record(*recording, json);
      } else {
        recording = read_header(json);
      }
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& error) {
      if (!recording)
        throw DamagedInput(
            fmt::format("the recording's first line is damaged; it needs one whole JSON object on "
                        "each line: {}",
                        printable(error.what())));
      recording->damage =
          fmt::format("the recording is {} at line {}; only what comes before was read",
                      text.empty() && !ended ? "cut short" : "damaged", line);
      return *recording;
    }
  }
  if (!recording) throw DamagedInput("the recording is empty");
  if (!ended) recording->damage = "the recording is cut short; only what it holds was read";
  return *recording;
}

}  // namespace gpudoctor
