#include <fmt/format.h>

#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "model/format_version.hpp"
#include "model/output_file.hpp"
#include "runner/target_device.hpp"
#include "scenario/binding.hpp"
#include "scenario/file_template.hpp"
#include "scenario/section.hpp"

namespace gpudoctor::cli {
namespace {

namespace fs = std::filesystem;

/// A scenario file would read a single brace as the start of an expression.
std::string with_braces_doubled(std::string_view text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == '{' || c == '}' ? 2 : 1, c);
  return doubled;
}

std::string kernel_name(const InitArguments& options) {
  const scenario::KernelFile file = scenario::read_kernel_file(options.source);
  try {
    const single_kernel::Signature& kernel =
        single_kernel::choose_kernel(file.kernels, options.kernel);
    const bool is_instance = file.needs_compiling && options.kernel.find('<') != std::string::npos;
    return is_instance ? options.kernel : scenario::instance_of(kernel);
  } catch (const UsageError& error) {
    // The compiler may still find it in a macro or a header.
    if (file.needs_compiling && !options.kernel.empty()) return options.kernel;
    throw UsageError(
        fmt::format("{} (--kernel NAME): {}", printable(options.source), error.what()));
  }
}

scenario::Kernel stated_kernel(const InitArguments& options, const fs::path& folder) {
  scenario::Kernel kernel{.source = fs::proximate(options.source, folder),
                          .name = kernel_name(options)};
  for (const std::string& macro : options.macros) kernel.options.push_back("-D" + macro);
  for (const std::string& include : options.includes) {
    const fs::path path(include);
    kernel.options.push_back("-I" +
                             (path.is_absolute() ? path : fs::proximate(path, folder)).string());
  }
  std::ranges::copy(options.compiler_options, std::back_inserter(kernel.options));
  for (std::string& option : kernel.options) option = with_braces_doubled(option);
  return kernel;
}

/// Compiles the kernel just as `run` will, for the same GPU.
scenario::BuiltKernel build(const CommonArguments& common, const InitArguments& options,
                            const scenario::Scenario& place, const scenario::Kernel& kernel) {
  std::optional<runner::TargetDevice> target;
  if (scenario::read_kernel_file(options.source).needs_compiling)
    target.emplace(runner::TargetOptions{.device = common.device.value_or(0)});
  try {
    return *scenario::KernelCompiler(target ? target->usable_device() : nullptr)
                .build(place, kernel, {});
  } catch (const UsageError& error) {
    std::string hint = "If your build gives the compiler -D or -I, give `init` the same.";
    if (kernel.name.ends_with('>') && !options.kernel.ends_with('>')) {
      hint += fmt::format(" The template's arguments are a guess; name yours as in --kernel '{}'.",
                          printable(kernel.name));
    }
    throw UsageError(fmt::format("{}\nNothing was written. {}", error.what(), hint));
  }
}

/// What keeps `run` from running the file as it was written, or empty.
std::string what_is_left(const std::string& text, const scenario::BuiltKernel& built) {
  if (!built.lack.empty())
    return "The kernel was not compiled, so its launch is a blind guess: " + built.lack;
  try {
    const scenario::Scenario written = scenario::parse_scenario(text);
    const scenario::Parameter& size = written.parameters.front();
    scenario::bind(written, *written.variants.front().kernel, built.signature,
                   {{size.name, expression::evaluate(size.default_value, {})}});
    return "";
  } catch (const UsageError& error) {
    return fmt::format("It does not run yet: {}", error.what());
  }
}

}  // namespace

int init_command(const CommonArguments& common, const InitArguments& options) {
  refuse_outputs(common);
  const fs::path output = options.output.empty()
                              ? fs::path(options.source).replace_extension(".json")
                              : fs::path(options.output);
  const scenario::Scenario place{.folder = fs::absolute(output).parent_path(),
                                 .shown_file = output};
  const scenario::Kernel kernel = stated_kernel(options, place.folder);
  refuse_overwriting(output, {options.source});
  if (std::error_code error; fs::exists(output, error) && !common.force)
    throw UsageError(printable(
        fmt::format("'{}' exists; name another with -o, or give --force", output.string())));
  require_writable(output);
  const scenario::BuiltKernel built = build(common, options, place, kernel);
  const std::string text = scenario::scenario_template(kernel, built);
  write_file(output, text);

  const std::string left = what_is_left(text, built);
  if (common.json) {
    Json result{{"schema", schema_version}, {"command", "init"}, {"file", output.string()}};
    if (!left.empty()) result["caveats"] = {left};
    print(stdout, dump_json(result, 2) + '\n');
  } else {
    print(
        stdout,
        fmt::format(
            "Wrote {0}. Its grid and sizes are guesses. Put in yours, then: gpudoctor run {0}\n{1}",
            printable(shell_word(output.string())), left.empty() ? "" : left + '\n'));
  }
  return exit_passed;
}

}  // namespace gpudoctor::cli
