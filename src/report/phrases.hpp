#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/report.hpp"

// What a report says, in plain words that every format escapes in its own way. A phrase is empty
// where there is nothing to say.

namespace gpudoctor::report {

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string format_number(double value);  ///< "26,214,400", "0.25"
std::string command_line(const std::vector<std::string>& program);

/// "error[context-leak]", "ignored[context-leak]"
std::string title_of(const Finding& finding);
/// The summary, with the confidence unless it is confirmed.
std::string claim_of(const Finding& finding);
/// "mean.cpp:31 in get_mean, rank 2 on node7"
std::string place_of(const Finding& finding);
std::string describe(const Site& site);

std::string describe(const ProgramExit& exit);  ///< "exited with 1"
std::string describe(const MemoryFigures& memory);
/// "1.2 ms (spread 0.03 ms)"
std::string describe_time(std::optional<double> ms, std::optional<double> spread_ms);
std::string describe(const TimeFigures& time);
/// Its status, or "verified".
std::string status_of(const VariantReport& variant);
std::string describe_parameters(const VariantPlan& plan);
std::string describe_results(const Outcome& outcome);
std::string describe_figures(const Outcome& outcome);
std::string amount_of(const Figure& figure);
/// "m=31, n=64"
std::string place_of(const SweepTable& sweep, const SweepPoint& point);
/// Where it starts to fail, and whether it passes again.
std::string describe(const SweepTable& sweep);

std::string figure_name(const Change& change);
std::string amount_of(const Change& change, double value);
std::string percent_of(const Change& change);
std::string describe(const Change& change);
std::string machines_of(const Outlier& outlier);
std::string describe(const Outlier& outlier);

}  // namespace gpudoctor::report
