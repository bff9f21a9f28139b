#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads facts about other processes from /proc.

namespace gpudoctor::supervisor {

struct ProcessStatus {
  std::string name;
  char state = 0;
  pid_t parent = 0;
  pid_t group = 0;
  double processor_ms = 0;  ///< of all threads together
  double age_ms = 0;

  /// It is running, or waiting for a processor or a disk.
  [[nodiscard]] bool is_runnable() const { return state == 'R' || state == 'D'; }
  [[nodiscard]] bool is_stopped() const { return state == 'T' || state == 't'; }
};

/// The whole of a file in the process's folder. Empty if it cannot be read.
std::string read_of(pid_t pid, std::string_view file);
/// The rest of a line of its `status` file, such as "Uid".
std::string status_line_of(pid_t pid, std::string_view key);
/// A variable in the text of its `environ` file. Empty if it is not set.
std::string value_in(const std::string& environment, std::string_view name);
/// The numbers among the entries of a folder of /proc, in order.
std::vector<pid_t> pids_in(const std::filesystem::path& folder);

/// It also takes a thread. Returns nothing if the process has gone, or is hidden from us.
std::optional<ProcessStatus> status_of(pid_t pid);

/// A process counts as its own descendant.
bool descends_from(pid_t pid, pid_t ancestor);
std::vector<pid_t> descendants_of(pid_t ancestor);

/// Returns whether a process of our user, other than our ancestors and descendants, has the file
/// behind our descriptor open for writing.
bool has_unrelated_writer(int fd);

/// Returns whether a process of our user has this file as its standard input.
bool is_input_of_a_process(const std::string& path);

}  // namespace gpudoctor::supervisor
