#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/probe.hpp"
#include "support/command.hpp"

namespace gpudoctor::testing {

/// A healthy server with one GPU, made of files and the two doubles, for a test to break.
/// It changes this process's environment while it lives.
class FakeMachine {
 public:
  FakeMachine();
  FakeMachine(const FakeMachine&) = delete;
  FakeMachine& operator=(const FakeMachine&) = delete;
  ~FakeMachine();

  void set(const std::string& variable, const std::string& value);
  void write(const std::string& path, const std::string& text) const;
  void remove(const std::string& path) const;
  void log(const std::string& line, std::chrono::seconds age = {}) const;
  void set_slot_width(int lanes) const;
  void bind_gpu_to(const std::string& driver) const;
  /// Makes libcuda.so.1 a link to a copy of the double with this path.
  void install_library(const std::string& path);
  void remove_libraries();

  void remove_gpu() const;
  void remove_nodes() const;
  /// With its nodes. Both libraries then fail as they do without it.
  void unload_module();
  void refuse_cuda(int code);
  void refuse_nvml(int code);
  /// As under gVisor: device nodes, and no sign of a bus, a module or a log.
  void become_sandbox() const;
  void become_wsl2() const;

  [[nodiscard]] std::string path(const std::string& name) const { return root_ / name; }
  [[nodiscard]] probe::Result examine(probe::Options options = {}) const;

 private:
  TemporaryFolder root_;
  std::map<std::string, std::optional<std::string>> saved_;
};

const std::vector<Event>& events_of(const probe::Result& result);
std::vector<EventKind> kinds_of(const probe::Result& result);
/// Throws where there is none of that name.
Check check_named(const probe::Result& result, const std::string& name);
/// The sentence of each event, a line each.
std::string all_seen(const probe::Result& result);

}  // namespace gpudoctor::testing
