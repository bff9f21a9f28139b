#include "report/time_use.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "model/describe.hpp"
#include "model/text.hpp"
#include "model/units.hpp"
#include "report/phrases.hpp"

namespace gpudoctor::report {
namespace {

constexpr auto right = Column::Kind::number;
constexpr double least_shown_share = 0.01;
constexpr double mostly = 0.75;

double busy_share(const TimeUse& use) { return use.shares.share_of(use.shares.busy_ms); }

std::string line_of(const TimeEntry& entry) {
  return entry.site.is_known() ? describe(entry.site.frame()) : "";
}

/// Libraries make many kernels of one template, and its arguments say what each does.
std::string name_of_kernel(const TimeEntry& entry) {
  constexpr std::size_t longest = 40;
  constexpr auto telling =
      std::to_array<std::string_view>({"Functor", "_kernel", "KernelImpl", "Ops", "cutlass_"});
  if (entry.what.starts_with('(')) return entry.what;
  std::string name = short_name(entry.what);
  std::string arguments(split_once(entry.what, "<").second);
  std::ranges::replace_if(
      arguments, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  for (const std::string_view word : split(arguments, ' ')) {
    if (contains_any(word, telling) && !word.starts_with("gpu_"))
      return fmt::format("{}<{}>", name, word.substr(0, longest));
  }
  return name;
}

/// Sentences on what the shares leave out, where that is much.
std::string describe_the_rest(const TimeUse& use) {
  constexpr double notable = 0.1;
  const TimeShares& rest = use.outside_steps;
  std::vector<std::string> parts;
  if (2 * rest.total_ms() > use.shares.total_ms()) {
    parts.push_back(fmt::format(
        "That is in its main loop; its other work took {}, with the GPU busy for {} of that.",
        format_ms(rest.total_ms()), format_share(rest.share_of(rest.busy_ms))));
  }
  if (!use.pauses.empty() && use.shares.share_of(use.pauses.front().ms()) >= notable)
    parts.push_back(fmt::format("That leaves out {} in which the host {}.",
                                format_ms(use.pauses.front().ms()), use.pauses.front().what));
  if (use.gpus > 1)
    parts.push_back(fmt::format(
        "It counts as busy while any of its {} GPUs is, so each may be idle for far longer.",
        use.gpus));
  return joined(parts, " ");
}

std::string label_of_pause(const TimeEntry& pause) {
  if (pause.count <= 1) return "only once";
  return pause.activity == spent_on::compiling ? "in " + counted(pause.count, "step") : "at first";
}

std::string heading_of(const Outcome& outcome) {
  const auto& [id, use] = outcome.time_use.front();
  const std::string subject = outcome.time_use.size() > 1 ? "time of " + describe(id) : "time";
  if (!use.steps)
    return fmt::format("{}: {}, with no repeating step", subject, format_ms(use.shares.total_ms()));
  return fmt::format("{}: {} of {}", subject, counted(use.steps->count, "step"),
                     format_ms(use.steps->mean_ms));
}

template <typename Name>
Table entry_table(const TimeUse& use, const std::vector<TimeEntry>& entries, const char* title,
                  Name name_of, std::size_t most) {
  const char* time = use.steps ? "a step" : "in all";
  Table table{{{"share", right}, {time, right}, {"calls", right}, {"line"}, {title}}};
  for (const TimeEntry& entry : entries) {
    const double share = use.shares.share_of(entry.ms());
    if (table.rows.size() == most || share < least_shown_share || entry.what.empty()) continue;
    const double calls = use.per_step(static_cast<double>(entry.count));
    const bool is_counted = entry.count != 0 && entry.activity != spent_on::compiling;
    table.rows.push_back({{format_share(share), format_ms(use.per_step(entry.ms())),
                           is_counted ? fmt::format("{:.{}f}", calls, calls < 0.95 ? 2 : 0) : "",
                           line_of(entry), name_of(entry)}});
  }
  return table;
}

Table rank_table(const Outcome& outcome, std::size_t most) {
  Table table{{{"process"}, {"a step", right}}};
  for (const Share& share : time_shares) table.columns.push_back({share.label, right});
  for (const auto& [id, use] : outcome.time_use) {
    if (table.rows.size() == most) break;
    Row& row = table.rows.emplace_back(
        Row{{describe(id), use.steps ? format_ms(use.steps->mean_ms) : ""}});
    for (const Share& share : time_shares)
      row.cells.push_back(format_share(use.shares.share_of(use.shares.*share.ms)));
  }
  return table;
}

std::string nsight_advice(const Report& report, const TimeUse& use) {
  const auto named = std::ranges::find_if(
      use.kernels, [](const TimeEntry& entry) { return !entry.what.starts_with('('); });
  const bool in_graph = !use.kernels.empty() && use.kernels.front().what == "(graph)";
  const std::string filter = in_graph || named == use.kernels.end()
                                 ? "-c 20"
                                 : "-s 3 -c 5 -k " + shell_word(short_name(named->what));
  return fmt::format(
      "Only less work or faster kernels can help; Nsight Compute says what limits a kernel: ncu "
      "--set full {} {}",
      filter, report.program.empty() ? "PROGRAM" : command_line(report.program));
}

}  // namespace

Section time_section(const Outcome& outcome) {
  const TimeUse& use = outcome.time_use.front().use;
  Section section{heading_of(outcome)};
  for (const Share& share : time_shares) {
    const double ms = use.shares.*share.ms;
    if (ms == 0 && share.ms == &TimeShares::waiting_ms) continue;
    section.fields.push_back(
        {share.label, fmt::format("{}, {}{}", format_share(use.shares.share_of(ms)),
                                  format_ms(use.per_step(ms)), use.steps ? " a step" : "")});
  }
  std::vector<std::string> apart{format_ms(use.start_up_ms) + " of start-up"};
  if (const auto& steps = use.steps) {
    section.fields.push_back(
        {"steps", fmt::format("from {} to {}; each starts at {}", format_ms(steps->fastest_ms),
                              format_ms(steps->slowest_ms), describe(steps->first_line.frame()))});
    apart.push_back(fmt::format("{} of warm-up ({}, and work done once)", format_ms(use.warm_up_ms),
                                counted(steps->warm_up, "step")));
  }
  apart.push_back(format_ms(use.afterwards_ms) + " at the end");
  if (use.unseen_ms > 0)
    apart.push_back(format_ms(use.unseen_ms) + " in which gpudoctor fell behind");
  section.fields.push_back({"set apart", joined(apart)});
  for (const TimeEntry& pause : use.pauses)
    section.fields.push_back(
        {label_of_pause(pause),
         joined({fmt::format("{} in which the host {}", format_ms(pause.ms()), pause.what),
                 line_of(pause)},
                ", at ")});
  return section;
}

std::vector<TitledTable> time_tables(const Outcome& outcome, bool brief) {
  const TimeUse& use = outcome.time_use.front().use;
  const std::size_t most = brief ? 5 : 32;
  const auto what = [](const TimeEntry& entry) { return entry.what; };
  std::vector<TitledTable> tables;
  if (outcome.time_use.size() > 1)
    tables.push_back({"Processes", rank_table(outcome, brief ? 8 : 1024)});
  if (!brief || busy_share(use) < 0.9)
    tables.push_back(
        {"While no kernel runs", entry_table(use, use.losses, "the host", what, most)});
  if (!brief || busy_share(use) >= 0.5) {
    tables.push_back({"Lines that keep the GPU busy",
                      entry_table(use, use.lines, "longest kernel", name_of_kernel, most)});
    tables.push_back({"Kernels", entry_table(use, use.kernels, "kernel", name_of_kernel, most)});
  }
  std::erase_if(tables, [](const TitledTable& each) { return each.table.rows.empty(); });
  return tables;
}

std::string time_verdict(const Report& report) {
  const TimeUse& use = report.outcome.time_use.front().use;
  const std::string busy =
      fmt::format("The GPU was busy for {} of the time.", format_share(busy_share(use)));
  if (!use.steps)
    return busy +
           " The run has no repeating step, so these are only totals, and no cause is named.";
  if (!use.can_judge())
    return busy + " The run is too short to name a cause; let it make more steps.";
  const bool has_cause = std::ranges::any_of(report.outcome.findings, [](const Finding& finding) {
    return finding.find<TimeLost>() != nullptr;
  });
  if (const std::string rest = describe_the_rest(use); has_cause || !rest.empty())
    return joined({busy, rest}, " ");
  if (busy_share(use) >= mostly) return busy + ' ' + nsight_advice(report, use);
  const TimeShares& shares = use.shares;
  if (shares.waiting_ms > std::max(shares.copying_ms, shares.idle_ms))
    return busy +
           " All ranks wait for their collectives, so send less, or overlap them with kernels.";
  if (shares.copying_ms > shares.idle_ms)
    return busy + " It waits for copies, so send less, or make them on a stream of their own.";
  return busy + " No single cause takes a tenth of it.";
}

}  // namespace gpudoctor::report
