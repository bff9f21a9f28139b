#pragma once

#include <termios.h>

#include <optional>
#include <string>
#include <string_view>

#include "supervisor/descriptor.hpp"

namespace gpudoctor::supervisor {

/// Opens a pseudo-terminal with the terminal's settings and size. The master is the read end.
Pipe open_pseudo_terminal_like(int terminal);

/// Makes a pseudo-terminal and the real terminal act as one. A watched program writes to the
/// pseudo-terminal, while its standard input and /dev/tty are the real terminal. It may change the
/// settings through either, and expects them to apply to both.
class TerminalMirror {
 public:
  /// Construct it in the supervisor, before the program starts.
  TerminalMirror(int terminal, int master);

  /// Copies changed settings in both directions, and the size and typed keys to the
  /// pseudo-terminal.
  void update();

  /// Takes text from the master, and removes what the real terminal has shown or will add again.
  /// The result is valid until the next call.
  std::string_view undo_processing(std::string_view text);

 private:
  /// Copying takes a moment, so a program can save one terminal's settings while they are out of
  /// date. When it restores them later, we apply those that it would have saved.
  struct Correction {
    termios stale;
    termios meant;
  };

  bool job_is_in_foreground();
  void copy_size() const;
  void copy_settings(bool back_in_foreground);
  [[nodiscard]] bool keys_are_wanted() const;
  void copy_keys();

  int terminal_;
  int master_;
  pid_t supervisor_ = getpid();
  pid_t job_group_ = getpgrp();
  pid_t foreground_group_ = job_group_;
  bool foreground_is_ours_ = true;
  bool was_in_foreground_ = true;

  // The settings when we last looked, in the foreground.
  termios real_{};
  termios pseudo_{};
  /// Set while the program's change to the pseudo-terminal is in effect.
  std::optional<Correction> before_change_;
  std::optional<Correction> real_correction_;

  std::string expected_echo_;
  std::string text_;
};

}  // namespace gpudoctor::supervisor
