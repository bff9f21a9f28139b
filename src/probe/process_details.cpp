#include "probe/process_details.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "model/text.hpp"
#include "supervisor/files.hpp"
#include "supervisor/process_table.hpp"

namespace gpudoctor::probe {
namespace {

using supervisor::ProcessStatus;
using supervisor::read_of;
using supervisor::status_of;
using supervisor::value_in;

std::string owner_of(pid_t pid) {
  const std::string ids = supervisor::status_line_of(pid, "Uid");
  if (ids.empty()) return "";
  const auto user = static_cast<uid_t>(std::strtoul(ids.c_str(), nullptr, 10));
  const passwd* account = getpwuid(user);
  return account != nullptr ? printable(account->pw_name) : std::to_string(user);
}

std::string command_of(pid_t pid) {
  constexpr std::size_t longest = 160;
  std::string words = read_of(pid, "cmdline");
  std::ranges::replace(words, '\0', ' ');
  words.erase(words.find_last_not_of(' ') + 1);
  return printable(words.substr(0, longest)) + (words.size() > longest ? "..." : "");
}

struct GroupName {
  std::string_view before;  ///< the id, in the path of a control group
  std::size_t length;
  const char* kind;
};

constexpr std::string_view hexadecimal = "0123456789abcdef";
constexpr auto containers = std::to_array<GroupName>({{"-pod", 8, "Kubernetes pod"},
                                                      {"/pod", 8, "Kubernetes pod"},
                                                      {"/docker-", 12, "Docker container"},
                                                      {"/docker/", 12, "Docker container"},
                                                      {"/libpod-", 12, "Podman container"}});

std::string container_in(std::string_view groups) {
  for (const auto& [before, length, kind] : containers) {
    const std::string_view id = split_once(groups, before).second.substr(0, length);
    if (id.size() == length && id.find_first_not_of(hexadecimal) == std::string_view::npos)
      return fmt::format("{} {}", kind, id);
  }
  return "";
}

std::string job_of(std::string_view groups, const std::string& environment) {
  const std::string_view rest = contains(groups, "slurm") ? split_once(groups, "/job_").second : "";
  std::string id(rest.substr(0, rest.find_first_not_of("0123456789")));
  if (id.empty()) id = value_in(environment, "SLURM_JOB_ID");
  return id.empty() ? "" : "Slurm job " + id;
}

/// Services and jobs under nohup are also children of init, so that alone makes no orphan.
bool is_orphan(pid_t pid, const ProcessStatus& status, const std::string& environment) {
  const std::string parent = status_of(status.parent).value_or(ProcessStatus{}).name;
  const bool is_launcher = contains_any(
      parent,
      std::to_array<std::string_view>({"python", "torchrun", "pt_", "mpi", "orted", "prte"}));
  if ((status.parent != 1 && parent != "systemd") || is_launcher) return false;
  return !value_in(environment, "TORCHELASTIC_RUN_ID").empty() ||
         !value_in(environment, "OMPI_COMM_WORLD_RANK").empty() ||
         contains(read_of(pid, "cmdline"), "--multiprocessing-fork") ||
         (status.group != 0 && status.group != pid && !status_of(status.group));
}

/// Whether our process of that number is the one that NVML means.
bool is_same_process(const GpuProcess& process) {
  const auto pid = static_cast<pid_t>(process.pid);
  if (is_in_first_pid_namespace()) return true;
  const std::string maps = read_of(pid, "maps");
  return contains(maps, "/libcuda.so") || contains(maps, "/libnvidia-");
}

bool has_gpu_open(pid_t pid) {
  return std::ranges::any_of(supervisor::entries_of(fmt::format("/proc/{}/fd", pid)),
                             [](const std::filesystem::path& link) {
                               std::error_code error;
                               return std::filesystem::read_symlink(link, error) ==
                                      "/dev/nvidia-uvm";
                             });
}

}  // namespace

bool is_in_first_pid_namespace() {
  // PROC_PID_INIT_INO in linux/proc_ns.h
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/ns/pid", error) == "pid:[4026531836]";
}

void add_details(GpuProcess& process) {
  const auto pid = static_cast<pid_t>(process.pid);
  const auto status = status_of(pid);
  process.hidden = !status;
  if (!status) return;
  const std::string groups = read_of(pid, "cgroup");
  const std::string environment = read_of(pid, "environ");
  if (process.name.empty()) process.name = printable(status->name);
  process.owner = owner_of(pid);
  process.command = command_of(pid);
  process.age_ms = status->age_ms;
  process.container = container_in(groups);
  process.job = job_of(groups, environment);
  process.stopped = status->is_stopped();
  process.orphaned = is_orphan(pid, *status, environment);
}

void add_details(std::vector<GpuProcess>& processes) {
  for (GpuProcess& process : processes) {
    process.hidden = !is_same_process(process);
    if (!process.hidden) add_details(process);
    // NVML looks the name up under the wrong number.
    if (process.hidden && status_of(static_cast<pid_t>(process.pid))) process.name.clear();
  }
}

std::vector<GpuProcess> processes_with_gpu_open() {
  std::vector<GpuProcess> all;
  for (const pid_t pid : supervisor::pids_in("/proc")) {
    if (!has_gpu_open(pid)) continue;
    const pid_t parent = status_of(pid).value_or(ProcessStatus{}).parent;
    if (has_gpu_open(parent) && read_of(parent, "cmdline") == read_of(pid, "cmdline")) continue;
    add_details(all.emplace_back(GpuProcess{.pid = pid}));
  }
  return all;
}

}  // namespace gpudoctor::probe
