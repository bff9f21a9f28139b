#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <sstream>

#include "cli/commands.hpp"
#include "model/text.hpp"

int main(int count, char** arguments) {
  // If we inherit an ignored SIGCHLD, waitpid cannot return a child's status.
  std::signal(SIGCHLD, SIG_DFL);
  // A closed standard descriptor would be taken by the first file that we open.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
  try {
    return gpudoctor::cli::dispatch(count, arguments);
  } catch (const std::exception& error) {
    std::fputs("gpudoctor: ", stderr);
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);)
      std::fprintf(stderr, "%s\n", gpudoctor::printable(line).c_str());
    return gpudoctor::cli::exit_usage;
  }
}
