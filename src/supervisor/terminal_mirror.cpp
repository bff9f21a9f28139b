#include "supervisor/terminal_mirror.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pty.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "supervisor/process_table.hpp"

namespace gpudoctor::supervisor {
namespace {

// c_cflag describes a serial line, which a pseudo-terminal lacks, so it is never copied.
constexpr std::array mirrored_flags{&termios::c_iflag, &termios::c_oflag, &termios::c_lflag};

bool same_settings(const termios& a, const termios& b) {
  return std::ranges::all_of(mirrored_flags, [&](auto flags) { return a.*flags == b.*flags; }) &&
         std::ranges::equal(a.c_cc, b.c_cc);
}

/// zsh turns line editing and echo on in the settings that it restores.
bool restores(const termios& settings, termios saved) {
  if (same_settings(settings, saved)) return true;
  saved.c_lflag |= ICANON | ECHO;
  return same_settings(settings, saved);
}

/// Gives a terminal the wanted settings, and updates `current` to match.
void apply(int terminal, termios& current, const termios& wanted) {
  if (same_settings(current, wanted)) return;
  for (const auto flags : mirrored_flags) current.*flags = wanted.*flags;
  std::ranges::copy(wanted.c_cc, current.c_cc);
  tcsetattr(terminal, TCSANOW, &current);
}

bool adds_carriage_returns(const termios& settings) {
  return (settings.c_oflag & (OPOST | ONLCR)) == (OPOST | ONLCR);
}

constexpr int open_to_read = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

/// Linux lets one process at a time read a terminal. While one is waiting there, a non-blocking
/// read fails with EAGAIN even if it asks for no bytes.
bool has_waiting_reader(int master) {
  const Descriptor slave(ioctl(master, TIOCGPTPEER, open_to_read));
  char unused = 0;
  return slave && read(slave.get(), &unused, 0) < 0 && errno == EAGAIN;
}

/// Opens the terminal again, because the flags of our descriptor are shared with other processes.
Descriptor open_for_keys(int terminal) {
  // After `su`, the device belongs to the first user, and only /dev/tty can be opened.
  const bool controlling = tcgetpgrp(terminal) > 0;
  const std::string path = controlling ? "/dev/tty" : fmt::format("/proc/self/fd/{}", terminal);
  return Descriptor(open(path.c_str(), open_to_read));
}

}  // namespace

Pipe open_pseudo_terminal_like(int terminal) {
  termios settings{};
  tcgetattr(terminal, &settings);
  winsize size{};
  ioctl(terminal, TIOCGWINSZ, &size);
  int master = -1;
  int slave = -1;
  if (openpty(&master, &slave, nullptr, &settings, &size) != 0)
    throw std::system_error(errno, std::generic_category(), "openpty");
  fcntl(master, F_SETFD, FD_CLOEXEC);
  fcntl(slave, F_SETFD, FD_CLOEXEC);
  return {Descriptor(master), Descriptor(slave)};
}

TerminalMirror::TerminalMirror(int terminal, int master) : terminal_(terminal), master_(master) {
  tcgetattr(master_, &pseudo_);
  real_ = pseudo_;
  was_in_foreground_ = job_is_in_foreground();
}

void TerminalMirror::update() {
  copy_size();
  const bool was_in_foreground = std::exchange(was_in_foreground_, job_is_in_foreground());
  // In the background, the terminal's settings and keys belong to the shell or to another job.
  if (!was_in_foreground_) return;
  copy_settings(!was_in_foreground);
  copy_keys();
}

std::string_view TerminalMirror::undo_processing(std::string_view text) {
  text_ = text;
  // A read can end between the two characters of a line end.
  constexpr std::size_t most_extra_bytes = 16;
  for (char next = 0; text_.ends_with('\r') && text_.size() < text.size() + most_extra_bytes &&
                      has_input(master_) && read(master_, &next, 1) == 1;)
    text_ += next;

  if (termios real{}; tcgetattr(terminal_, &real) == 0 && adds_carriage_returns(real)) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < text_.size(); ++i) {
      if (text_[i] != '\r' || text_[i + 1] != '\n') text_[kept++] = text_[i];
    }
    text_.resize(kept);
  }

  const std::size_t echoed = std::ranges::mismatch(text_, expected_echo_).in1 - text_.begin();
  expected_echo_.erase(0, echoed == text_.size() ? echoed : std::string::npos);
  return std::string_view(text_).substr(echoed);
}

bool TerminalMirror::job_is_in_foreground() {
  const pid_t group = tcgetpgrp(terminal_);
  // There is no foreground on a terminal that is not our controlling one.
  if (group < 0) return true;
  // The program may be a shell or a debugger, which gives the terminal to a group of its own.
  if (std::exchange(foreground_group_, group) != group)
    foreground_is_ours_ = group == job_group_ || descends_from(group, supervisor_);
  return foreground_is_ours_;
}

void TerminalMirror::copy_size() const {
  // Setting the size that a terminal already has does nothing.
  if (winsize size{}; ioctl(terminal_, TIOCGWINSZ, &size) == 0) ioctl(master_, TIOCSWINSZ, &size);
}

void TerminalMirror::copy_settings(bool back_in_foreground) {
  termios real{};
  termios pseudo{};
  if (tcgetattr(terminal_, &real) != 0 || tcgetattr(master_, &pseudo) != 0) return;

  const bool real_changed = !same_settings(real, real_);
  const bool pseudo_changed = !same_settings(pseudo, pseudo_);
  if (real_changed && real_correction_ && restores(real, real_correction_->stale))
    apply(terminal_, real, real_correction_->meant);

  if (pseudo_changed && before_change_ && same_settings(pseudo, before_change_->stale)) {
    // The program has restored the settings that it found on the pseudo-terminal.
    if (real_changed && !back_in_foreground) {
      // A line editor has already saved the real terminal's settings, which we had yet to restore.
      real_correction_ = {.stale = real_, .meant = before_change_->meant};
    } else {
      apply(terminal_, real, before_change_->meant);
    }
    before_change_.reset();
  } else if (pseudo_changed || (back_in_foreground && before_change_)) {
    if (!before_change_) before_change_ = {.stale = pseudo_, .meant = real};
    apply(terminal_, real, pseudo);
  } else if (real_changed) {
    before_change_.reset();
  }
  apply(master_, pseudo, real);
  real_ = real;
  pseudo_ = pseudo;
}

bool TerminalMirror::keys_are_wanted() const {
  // Pagers such as less read their keys from the terminal that is their standard error.
  if (has_waiting_reader(master_)) return true;
  // `vim -` makes it its standard input, and waits with select(), which we cannot see.
  const bool made_raw = before_change_ && (pseudo_.c_lflag & ICANON) == 0;
  const char* name = made_raw ? ptsname(master_) : nullptr;
  return name != nullptr && is_input_of_a_process(name);
}

void TerminalMirror::copy_keys() {
  // Never take what was typed for another reader, such as the shell.
  if (!has_input(terminal_) || !keys_are_wanted()) return;
  // Only the foreground group may read a terminal, so we join it for the read.
  setpgid(0, foreground_group_);
  std::array<char, 4096> keys{};
  const ssize_t size = read(open_for_keys(terminal_).get(), keys.data(), keys.size());
  setpgid(0, job_group_);
  if (size > 0) {
    const std::string_view typed(keys.data(), size);
    write_all(master_, typed);
    if ((pseudo_.c_lflag & ECHO) != 0) expected_echo_ += typed;
  } else if (size == 0 && (pseudo_.c_lflag & ICANON) != 0) {
    const auto end_of_file = static_cast<char>(pseudo_.c_cc[VEOF]);
    write_all(master_, {&end_of_file, 1});
  }
}

}  // namespace gpudoctor::supervisor
