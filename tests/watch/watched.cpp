#include "watched.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <thread>

namespace gpudoctor::testing {
namespace {

using nlohmann::json;
using supervisor::Clock;
using supervisor::Descriptor;

constexpr std::chrono::minutes patience{1};

std::string without_separators(std::string text) {
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] == ',' && std::isdigit(text[at - 1]) != 0 && std::isdigit(text[at + 1]) != 0) {
      text.erase(at, 1);
    }
  }
  return text;
}

ReportedFinding read_finding(const json& finding) {
  const auto location = finding.value("location", json::object());
  ReportedFinding read{
      .id = finding.at("id"),
      .severity = finding.at("severity"),
      .confidence = finding.at("confidence"),
      .kernel = finding.value("kernel", ""),
      .suspects = finding.value("suspects", Words{}),
      .file = std::filesystem::path(location.value("file", "")).filename(),
      .line = location.value("line", 0),
      .text = without_separators(
          json{finding.at("summary"), finding.at("evidence"), finding.at("fix")}.dump())};
  for (const auto& fact : finding.at("facts")) {
    if (fact.at("kind") == "launch")
      read.launch = fact.at("grid").dump() + " " + fact.at("block").dump();
  }
  if (!location.empty()) {
    for (const auto& frame : finding.at("locations").at(0).at("stack"))
      read.callers.push_back(frame.value("function", ""));
  }
  return read;
}

WatchReport read_report(const std::string& path) {
  if (!std::filesystem::exists(path)) return {};
  const auto document = json::parse(read_file(path));
  WatchReport report;
  for (const auto& finding : document.value("findings", json::array())) {
    report.findings.push_back(read_finding(finding));
  }
  for (const auto& launch : document.value("last_launches", json::array())) {
    report.last_launches.push_back(launch.at("repeats").dump() + " " +
                                   launch.at("kernel").get<std::string>() +
                                   (launch.at("finished") ? " finished" : " unfinished"));
  }
  const auto exit = document.value("program_exit", json::object());
  if (exit.contains("code")) report.program_code = exit["code"].get<int>();
  if (exit.contains("signal")) report.program_signal = exit["signal"].get<int>();
  return report;
}

Words reporting_to(const std::string& path, Words options) {
  options.insert(options.end(), {"--report", path});
  return options;
}

}  // namespace

ReportedFinding WatchReport::first() const {
  return findings.empty() ? ReportedFinding{} : findings.front();
}

Words WatchReport::alarms() const {
  Words ids;
  for (const auto& finding : findings) {
    if (finding.severity != "note") ids.push_back(finding.id);
  }
  return ids;
}

std::string program(const std::string& name) { return WATCH_PROGRAMS_DIR "/" + name; }

Words watch_command(const Words& options, const Words& command) {
  Words words{build_root() / "bin/gpudoctor", "watch"};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

Watched watch(const Words& options, const Words& command, const Environment& settings,
              const std::string& input) {
  const TemporaryFolder folder;
  const auto report = folder / "report.json";
  auto outcome = run_command(watch_command(reporting_to(report, options), command),
                             with_driver_double(settings), input);
  return {std::move(outcome), read_report(report)};
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = Clock::now() + patience;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

StuckRun::StuckRun(Words options, const std::string& name) {
  auto [reading, writing] = supervisor::make_pipe();
  input_ = std::move(writing);
  const Descriptor out(open(folder_.write("out", "").c_str(), O_WRONLY | O_CLOEXEC));
  const Descriptor err(open(folder_.write("err", "").c_str(), O_WRONLY | O_CLOEXEC));
  child_.emplace(supervisor::ChildOptions{
      .command = watch_command(reporting_to(folder_ / "report.json", std::move(options)),
                               {program("linked"), name}),
      .environment = with_driver_double(),
      .input = reading.get(),
      .output = out.get(),
      .error = err.get()});
  if (!eventually([&] { return read_file(folder_ / "out").ends_with('\n'); })) {
    throw std::runtime_error("the program did not start: " + this->err());
  }
  const auto announcement = read_file(folder_ / "out");
  program_pid_ = std::stoi(announcement.substr(announcement.rfind(' ')));
}

WatchReport StuckRun::report() const { return read_report(folder_ / "report.json"); }

std::optional<int> StuckRun::wait() {
  const auto exit = child_->wait_until(Clock::now() + patience);
  return exit ? exit->code : std::nullopt;
}

}  // namespace gpudoctor::testing
