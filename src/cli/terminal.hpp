#pragma once

#include <chrono>
#include <cstdio>
#include <string>
#include <string_view>

#include "report/formats.hpp"

namespace gpudoctor::cli {

/// Colour and wrapping only on a terminal.
report::TextStyle style_for(std::FILE* stream);

/// Throws UsageError when standard output cannot take it.
void print(std::FILE* stream, std::string_view text);

bool is_terminal(std::FILE* stream);

/// Logs go to standard error, and only with -v.
void log_verbosely();
void log_step(const std::string& step);

/// Prints a line on standard error, in place of a progress line if there is one.
void tell(const std::string& message);

/// One line on a terminal that says what is running, and goes away.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(const std::string& activity);

 private:
  std::size_t width_ = style_for(stderr).width;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string activity_;
};

}  // namespace gpudoctor::cli
