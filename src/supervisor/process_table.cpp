#include "supervisor/process_table.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "model/text.hpp"
#include "supervisor/files.hpp"

namespace gpudoctor::supervisor {
namespace {

namespace fs = std::filesystem;

/// Compares names and does not stat the files, because a stat on a dead network mount never
/// returns.
bool has_open_for_writing(const fs::path& process, const fs::path& file) {
  std::error_code error;
  for (fs::directory_iterator link(process / "fd", error), end; link != end;
       link.increment(error)) {
    // The permissions of the link give the descriptor's access mode.
    struct stat mode{};
    if (fs::read_symlink(*link, error) == file && lstat(link->path().c_str(), &mode) == 0 &&
        (mode.st_mode & S_IWUSR) != 0)
      return true;
  }
  return false;
}

template <typename Predicate>
bool any_process_of_our_user(Predicate matches) {
  return std::ranges::any_of(pids_in("/proc"), [&](pid_t pid) {
    const fs::path process = fmt::format("/proc/{}", pid);
    struct stat owner{};
    return stat(process.c_str(), &owner) == 0 && owner.st_uid == geteuid() && matches(pid, process);
  });
}

}  // namespace

std::string read_of(pid_t pid, std::string_view file) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", pid, file)).rdbuf();
  return text.str();
}

std::string status_line_of(pid_t pid, std::string_view key) {
  const std::string text = read_of(pid, "status");
  return std::string(split_once(split_once(text, fmt::format("\n{}:\t", key)).second, "\n").first);
}

std::vector<pid_t> pids_in(const fs::path& folder) {
  std::vector<pid_t> pids;
  for (const fs::path& entry : entries_of(folder)) {
    if (const long pid = std::strtol(entry.filename().c_str(), nullptr, 10); pid > 0)
      pids.push_back(static_cast<pid_t>(pid));
  }
  std::ranges::sort(pids);
  return pids;
}

std::string value_in(const std::string& environment, std::string_view name) {
  for (const std::string_view entry : split(environment, '\0')) {
    if (split_once(entry, "=").first == name) return printable(split_once(entry, "=").second);
  }
  return "";
}

std::optional<ProcessStatus> status_of(pid_t pid) {
  const std::string text = read_of(pid, "stat");
  // The fields follow the process's name, which may itself contain parentheses.
  const std::size_t name = text.find('(') + 1;
  const std::size_t rest = text.rfind(')') + 1;
  std::istringstream fields(text.substr(rest));
  ProcessStatus status;
  if (!(fields >> status.state >> status.parent >> status.group)) return {};
  status.name = text.substr(name, rest - 1 - name);
  const auto ms_after = [&](int skipped_fields) {
    for (std::string skipped; skipped_fields-- > 0;) fields >> skipped;
    double ticks = 0;
    fields >> ticks;
    return 1000 * ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  // These are utime, stime and starttime in proc_pid_stat(5).
  status.processor_ms = ms_after(8);
  status.processor_ms += ms_after(0);
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  status.age_ms = std::max(0.0, 1000.0 * static_cast<double>(since_boot.tv_sec) +
                                    static_cast<double>(since_boot.tv_nsec) / 1e6 - ms_after(6));
  return status;
}

bool descends_from(pid_t pid, pid_t ancestor) {
  while (pid > 0 && pid != ancestor) pid = status_of(pid).value_or(ProcessStatus{}).parent;
  return pid == ancestor;
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::vector<pid_t> pids = pids_in("/proc");
  std::erase_if(pids, [&](pid_t pid) { return !descends_from(pid, ancestor); });
  return pids;
}

bool has_unrelated_writer(int fd) {
  std::error_code error;
  const fs::path file = fs::read_symlink(fmt::format("/proc/self/fd/{}", fd), error);
  return !error && any_process_of_our_user([&](pid_t pid, const fs::path& process) {
    // A process that has just ended has no parent to follow, so it only looks unrelated.
    return has_open_for_writing(process, file) && !descends_from(getpid(), pid) &&
           !descends_from(pid, getpid()) && status_of(pid);
  });
}

bool is_input_of_a_process(const std::string& path) {
  return any_process_of_our_user([&](pid_t /*pid*/, const fs::path& process) {
    std::error_code error;
    return fs::read_symlink(process / "fd/0", error) == path;
  });
}

}  // namespace gpudoctor::supervisor
