#include "report/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/units.hpp"
#include "report/phrases.hpp"

namespace gpudoctor::report {
namespace {

using Points = std::span<const SweepPoint>;
using enum Column::Kind;

Table without_empty_columns(Table table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const Row& row) { return !row.cells[column].empty(); }))
      continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (Row& row : table.rows) row.cells.erase(row.cells.begin() + offset);
  }
  return table;
}

std::string bytes_cell(std::optional<std::uint64_t> bytes) {
  return bytes ? format_bytes(*bytes) : "";
}

/// A graph has no grid or block of its own.
std::string shape_cell(const Dim3& shape) { return shape == Dim3{} ? "" : format_shape(shape); }

std::string wall_time_cell(const TimeFigures& time) {
  return describe_time(time.wall_ms, time.wall_spread_ms);
}

std::string kernel_time_cell(const TimeFigures& time) {
  return describe_time(time.kernel_ms, time.kernel_spread_ms) +
         (time.kernel_ms && time.projected ? " at a smaller size" : "");
}

std::string cause_name(const std::string& id, std::span<const Finding> findings) {
  const auto found = std::ranges::find(findings, id, &Finding::id);
  return found != findings.end() && found->ignored ? id + " (ignored)" : id;
}

Row point_row(const SweepPoint& point, std::span<const Finding> findings) {
  std::string outcome = point.failed ? "failed" : "passed";
  for (const char* separator = ": "; const std::string& id : point.causes)
    outcome += std::exchange(separator, ", ") + cause_name(id, findings);
  std::vector<std::string> cells(point.values.size());
  std::ranges::transform(point.values, cells.begin(), format_number);
  cells.insert(cells.end(), {outcome, kernel_time_cell(point.timings),
                             wall_time_cell(point.timings), bytes_cell(point.free_min_bytes)});
  return {cells, point.failed ? Tone::bad : point.causes.empty() ? Tone::plain : Tone::warning};
}

Row fold_row(const SweepTable& sweep, const std::string& text) {
  std::vector<std::string> cells(sweep.parameters.size(), "...");
  cells.insert(cells.end(), {text, "", "", ""});
  return {cells, Tone::quiet};
}

/// The points at the start that came out alike.
Points first_run(Points points) {
  const auto end = std::ranges::find_if(points, [&](const SweepPoint& point) {
    return point.failed != points.front().failed || point.causes != points.front().causes;
  });
  return {points.begin(), end};
}

std::string found_cell(std::span<const Finding> findings) {
  std::vector<std::string> names;
  for (const Finding& finding : findings) names.push_back(cause_name(finding.id, {&finding, 1}));
  return names.empty() ? "nothing" : joined(names);
}

std::string figure_cell(const Outcome& outcome, const Figure& wanted) {
  const auto found = std::ranges::find(outcome.figures, wanted.name, &Figure::name);
  return found == outcome.figures.end() ? "" : amount_of(*found);
}

}  // namespace

Tone tone_of(Status status) {
  if (status == Status::passed) return Tone::good;
  return status == Status::failed ? Tone::bad : Tone::warning;
}

Table sweep_table(const VariantReport& variant) {
  constexpr std::size_t most_rows = 30;
  constexpr std::size_t kept_at_each_end = 2;
  const SweepTable& sweep = *variant.sweep;
  Table table;
  for (const std::string& parameter : sweep.parameters)
    table.columns.push_back({parameter, number});
  table.columns.insert(
      table.columns.end(),
      {{"outcome"}, {"kernel time", number}, {"time in all", number}, {"headroom", number}});
  const auto add = [&](Points points) {
    for (const SweepPoint& point : points)
      table.rows.push_back(point_row(point, variant.outcome.findings));
  };
  const bool fold = sweep.points.size() > most_rows;
  for (Points rest = sweep.points; !rest.empty();) {
    if (fold && table.rows.size() >= most_rows) {
      table.rows.push_back(fold_row(
          sweep,
          fmt::format("{} up to {}, of which {} failed", counted(rest.size(), "more point"),
                      sweep.parameters.size() == 1 ? format_number(rest.back().values.front())
                                                   : place_of(sweep, rest.back()),
                      std::ranges::count_if(rest, &SweepPoint::failed))));
      break;
    }
    const Points run = first_run(rest);
    rest = rest.subspan(run.size());
    if (!fold || run.size() <= 2 * kept_at_each_end + 1) {
      add(run);
      continue;
    }
    add(run.first(kept_at_each_end));
    table.rows.push_back(
        fold_row(sweep, format_count(run.size() - 2 * kept_at_each_end) + " more, the same"));
    add(run.last(kept_at_each_end));
  }
  return without_empty_columns(std::move(table));
}

Table scenario_table(std::span<const ScenarioReport> scenarios) {
  Table table{{{"scenario"}, {"variant"}, {"status"}, {"found"}}};
  for (const ScenarioReport& scenario : scenarios) {
    for (const VariantReport& variant : scenario.variants) {
      table.rows.push_back(
          {{scenario.name, variant.plan.name, status_of(variant),
            variant.status == Status::skipped ? "" : found_cell(variant.outcome.findings)},
           variant.status == Status::passed ? Tone::plain : tone_of(variant.status)});
    }
  }
  return without_empty_columns(std::move(table));
}

Table finding_table(std::span<const Finding> findings, Tone tone) {
  Table table{{{"finding"}, {"summary"}, {"where"}}};
  for (const Finding& finding : findings)
    table.rows.push_back({{title_of(finding), claim_of(finding), place_of(finding)}, tone});
  return without_empty_columns(std::move(table));
}

Table error_table(std::span<const CallError> errors) {
  Table table{{{"call", code}, {"error", code}, {"code", number}, {"times", number}}};
  for (const CallError& error : errors) {
    table.rows.push_back(
        {{error.call, error.name, std::to_string(error.code), format_count(error.count)}});
  }
  return without_empty_columns(std::move(table));
}

Table check_table(std::span<const Check> checks) {
  constexpr std::array<std::pair<const char*, Tone>, 4> looks{{{"ok", Tone::plain},
                                                               {"failed", Tone::bad},
                                                               {"unknown", Tone::warning},
                                                               {"n/a", Tone::quiet}}};
  Table table{{{"state"}, {"check"}, {"detail"}}};
  for (const Check& check : checks) {
    const auto& [word, tone] = looks.at(static_cast<std::size_t>(check.status));
    table.rows.push_back({{word, check.name, check.detail}, tone});
  }
  return without_empty_columns(std::move(table));
}

Table launch_table(std::span<const RecentLaunch> launches) {
  Table table{{{"state"},
               {"kernel", code},
               {"times", number},
               {"grid", number},
               {"block", number},
               {"from"}}};
  for (const auto& [launch, repeats, finished] : launches) {
    table.rows.push_back(
        {{finished ? "finished" : "not finished",
          launch.kernel + (launch.in_graph ? " (in a graph)" : ""), format_count(repeats),
          shape_cell(launch.grid), shape_cell(launch.block), describe(launch.site)},
         finished ? Tone::plain : Tone::bad});
  }
  return without_empty_columns(std::move(table));
}

Table change_table(std::span<const Change> changes) {
  Table table{{{"of"},
               {"figure"},
               {"before", number},
               {"after", number},
               {"change", number},
               {"spread", number},
               {"threshold"}}};
  for (const Change& change : changes) {
    table.rows.push_back({{change.subject, figure_name(change), amount_of(change, change.before),
                           amount_of(change, change.after), percent_of(change),
                           change.spread ? amount_of(change, *change.spread) : "",
                           change.over_threshold  ? "over"
                           : change.within_spread ? "within the spread"
                                                  : ""},
                          change.over_threshold ? Tone::bad : Tone::plain});
  }
  return without_empty_columns(std::move(table));
}

Table outlier_table(std::span<const Outlier> outliers) {
  Table table{{{"topic"}, {"machines"}, {"value"}, {"usual"}}};
  for (const Outlier& outlier : outliers)
    table.rows.push_back(
        {{outlier.topic, machines_of(outlier), outlier.value, outlier.usual}, Tone::warning});
  return without_empty_columns(std::move(table));
}

Table fix_table(const VariantReport& before, const VariantReport& after) {
  Table table{{{"measure"}, {"before: " + before.plan.name}, {"after: " + after.plan.name}}};
  const auto add = [&](const std::string& name, const auto& cell) {
    Row row{{name, cell(before.outcome), cell(after.outcome)}};
    if (!row.cells[1].empty() || !row.cells[2].empty()) table.rows.push_back(std::move(row));
  };
  add("found", [](const Outcome& outcome) { return found_cell(outcome.findings); });
  add("results", describe_results);
  add("least free", [](const Outcome& run) { return bytes_cell(run.memory.free_min_bytes); });
  add("buffers at the peak", [](const Outcome& run) { return bytes_cell(run.memory.peak_bytes); });
  add("kernel time", [](const Outcome& run) { return kernel_time_cell(run.timings); });
  add("time in all", [](const Outcome& run) { return wall_time_cell(run.timings); });
  std::vector<Figure> figures = before.outcome.figures;
  for (const Figure& figure : after.outcome.figures)
    if (figure_cell(before.outcome, figure).empty()) figures.push_back(figure);
  for (const Figure& figure : figures)
    add(figure.name, [&](const Outcome& outcome) { return figure_cell(outcome, figure); });
  return table;
}

}  // namespace gpudoctor::report
