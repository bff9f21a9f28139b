#pragma once

#include <span>

#include "model/report.hpp"
#include "report/table.hpp"

// The tables that several formats show. A column with nothing in it is left out.

namespace gpudoctor::report {

Tone tone_of(Status status);

/// A long sweep is folded: runs of one outcome first, then whatever is still too much.
Table sweep_table(const VariantReport& variant);
Table scenario_table(std::span<const ScenarioReport> scenarios);
Table finding_table(std::span<const Finding> findings, Tone tone);
Table error_table(std::span<const CallError> errors);
Table check_table(std::span<const Check> checks);
Table launch_table(std::span<const RecentLaunch> launches);
Table change_table(std::span<const Change> changes);
Table outlier_table(std::span<const Outlier> outliers);
/// A variant beside its fix.
Table fix_table(const VariantReport& before, const VariantReport& after);

}  // namespace gpudoctor::report
