#include <fmt/format.h>

#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "model/format_version.hpp"
#include "model/output_file.hpp"
#include "scenario/file_template.hpp"
#include "scenario/kernel_compiler.hpp"
#include "scenario/section.hpp"

namespace gpudoctor::cli {

int init_command(const CommonArguments& common, const InitArguments& options) {
  namespace fs = std::filesystem;
  refuse_outputs(common);
  const scenario::KernelFile file = scenario::read_kernel_file(options.source);
  const single_kernel::Signature kernel = scenario::at_place(
      options.source + " (--kernel NAME)",
      [&] { return single_kernel::choose_kernel(file.kernels, options.kernel); });
  const fs::path output = options.output.empty()
                              ? fs::path(options.source).replace_extension(".json")
                              : fs::path(options.output);
  refuse_overwriting(output, {options.source});
  if (std::error_code error; fs::exists(output, error) && !common.force)
    throw UsageError(printable(
        fmt::format("'{}' exists; name another with -o, or give --force", output.string())));
  const auto source = fs::proximate(options.source, fs::absolute(output).parent_path());
  write_file(output, scenario::scenario_template(kernel, source));
  const std::string shown = printable(shell_word(output.string()));
  print(stdout,
        common.json
            ? dump_json(
                  {{"schema", schema_version}, {"command", "init"}, {"file", output.string()}}, 2) +
                  '\n'
            : fmt::format("Wrote {0}. Put in your sizes, then: gpudoctor run {0}\n", shown));
  return exit_passed;
}

}  // namespace gpudoctor::cli
