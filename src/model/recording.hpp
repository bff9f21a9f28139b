#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"

// Evidence as a file: JSON Lines, one record a line, so that a torn file keeps its intact part.
// The first line names the format and its version. Then "scenario", "variant", "run" and "process"
// records follow, each belonging to the last record of the kind before it, and "end" closes it.

namespace gpudoctor {

inline constexpr int recording_version = 1;

struct VariantPlan {
  std::string name;
  std::string summary;
  std::map<std::string, double> parameters;
  std::vector<std::string> assumed;  ///< parameters that the original report did not give
  std::vector<std::string> expected;
  std::vector<std::string> allowed;
  std::string fixes;
  bool experiment = false;     ///< the user changed it, so nothing is expected
  std::string skipped;         ///< why it was not run
  bool single_kernel = false;  ///< the host program is gpudoctor's own
};

struct VariantRecord {
  VariantPlan plan;
  std::vector<Evidence> runs;
};

struct ScenarioRecord {
  std::string name;
  std::string summary;
  std::vector<std::string> background;
  std::vector<VariantRecord> variants;
};

/// Where a recording was made, and by whom: what --redact must find in it on another machine.
struct Identity {
  std::vector<std::string> hosts;
  std::vector<std::string> users;
  std::vector<std::string> homes;
};

struct Recording {
  std::string command;
  std::string date;
  std::vector<std::string> program;  ///< what was watched
  std::vector<Evidence> runs;
  std::vector<ScenarioRecord> scenarios;
  std::string damage;  ///< what was lost on reading it, or on reading what it was made from
  Identity identity;
  /// Kinds of records and events from a newer release, which the reader skipped.
  std::vector<std::string> unknown_kinds;
};

/// This machine and the account that runs us.
Identity own_identity();

/// An empty recording with today's date and our own identity.
Recording start_recording(std::string command);

std::string recording_text(const Recording& recording);

bool is_recording(std::string_view start);

/// Throws UsageError for a newer format, and DamagedInput when nothing in it can be read.
Recording parse_recording(std::string_view text);

}  // namespace gpudoctor
