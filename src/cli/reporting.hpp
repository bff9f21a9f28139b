#pragma once

#include <cstdio>

#include "cli/commands.hpp"
#include "model/recording.hpp"

// The end of every command: from a recording to a report, its files and an exit code.

namespace gpudoctor::cli {

void refuse_overwriting(const std::string& output, const std::vector<std::string>& inputs);

/// Refuses a report or recording that could not be written, or would replace an input, before the
/// work is done.
void check_outputs(const CommonArguments& common, const std::vector<std::string>& inputs = {});

/// For a command that makes no report.
void refuse_outputs(const CommonArguments& common);

struct Command {
  const char* name;
  Report::Subject subject;
};

Report make_report(const Command& command, Source source, const Recording& recording,
                   const Gate& gate);

void save_recording(const CommonArguments& common, const Recording& recording);

/// Prints the report and writes its files. `source` tells --redact of more names to remove.
/// The text does not repeat the findings that were `shown` earlier.
void publish(const CommonArguments& common, const Report& report, std::FILE* stream = stdout,
             const Recording& source = {}, const std::vector<Finding>& shown = {});

/// Publishes, saves, and returns the exit code.
int conclude(const CommonArguments& common, const Report& report, const Recording& recording);

}  // namespace gpudoctor::cli
