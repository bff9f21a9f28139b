#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

// How many cores a process has for its loader's workers.

namespace gpudoctor::timeline {

/// The lowest quota of a cgroup and those above it, in cores. `groups` is a /proc/PID/cgroup file.
/// Only version 2 is read.
std::optional<double> cpu_quota(std::string_view groups,
                                const std::filesystem::path& root = "/sys/fs/cgroup");

/// Those that it may run on, within its quota, and shared with torchrun's other ranks.
std::optional<std::uint64_t> cores_of(pid_t pid);

}  // namespace gpudoctor::timeline
