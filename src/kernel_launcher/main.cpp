// Compiles or launches a single kernel. gpudoctor starts it with a file that holds its task.

#include <cstdio>
#include <fstream>

#include "kernel_launcher/tasks.hpp"

int main(int count, char** arguments) {
  using namespace gpudoctor;
  try {
    const std::string_view job = count == 3 ? arguments[1] : "";
    if (job != "compile" && job != "launch")
      throw std::invalid_argument("this program is started by `gpudoctor run`");
    const Json task = Json::parse(std::ifstream(arguments[2]));
    job == "compile" ? kernel_launcher::compile(task.get<single_kernel::CompileTask>())
                     : kernel_launcher::launch(task.get<single_kernel::LaunchTask>());
    return 0;
  } catch (const kernel_launcher::Stop& stop) {
    std::fprintf(stderr, "%s\n", stop.what());
    return stop.code;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return single_kernel::exit_mistake;
  }
}
