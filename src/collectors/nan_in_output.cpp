#include "collectors/nan_in_output.hpp"

#include "collectors/program_output.hpp"
#include "logs/regex.hpp"
#include "model/text.hpp"

namespace gpudoctor::collectors {
namespace {

bool prints_nan(std::string_view line) {
  // Prose spells it "NaN" and C prints "nan", so the first counts only where a value must stand.
  static const logs::Regex as_value(
      R"((?-i)((^|[\s:=(\[,+])-?nan(\(ind\))?|(^|[:=(\[,|])\s*-?(NaN|NAN)))"
      R"((\s*($|[,;|)\]}%\x1b])|\s+([-\d]|nan|NaN|\(|[\w/ ]+[:=]\s*[-\dn])))");
  static const logs::Regex only_mentions(
      R"(\b(no|not|without|any|for|to|with|of|on|why|or|and)\s+nan\b|\b(fill\w*|missing\w*|na_\w+)\W+nan)"
      R"(|\bnan\s+(count|check|value|ratio|rate|row|frac))"
      // A gradient scaler skips such a step.
      R"(|(grad\S*(\W+norm)?|gnorm|(total|global).norm|\bloss\b.*norm)\W+nan)");
  return as_value.found_in(line) && !only_mentions.found_in(line);
}

bool prints_infinite_loss(std::string_view line) {
  static const logs::Regex infinite_loss(R"(\bloss['"]?\s*[:=]?\s*-?inf\b)");
  static const logs::Regex record("best|min|lowest");
  return infinite_loss.found_in(line) && !record.found_in(line);
}

Quote quote_line(const NanSearch& search) {
  constexpr std::size_t longest_quote = 200;
  return {search.lines + 1, printable(search.line.substr(0, longest_quote))};
}

/// A solver may start with an infinite error, so one counts only if no finite one follows it.
void follow_results(NanSearch& search) {
  static const logs::Regex result(
      R"((?P<name>error|residual|energy|likelihood|sum|mean|result)( norm)?)"
      R"((['"]?\s*[:=]\s*-?(?P<infinite>inf)\b|( of| is)?\W+\d))");
  static const logs::Regex may_be_meant(R"(best|\bmin|lowest|grad|\btol|limit|thresh|snr)");
  if (!result.found_in(search.line)) return;
  const bool is_meant = may_be_meant.found_in(search.line);
  for (const std::string_view part : split(search.line, ',')) {
    logs::Captures found;
    if (!result.capture(part, found)) continue;
    const std::string name = lower_case(found["name"]);
    if (!found.contains("infinite")) {
      search.infinite_results.erase(name);
    } else if (!is_meant) {
      search.infinite_results.try_emplace(name, quote_line(search));
    }
  }
}

void search_output(NanSearch& search, std::string_view bytes) {
  constexpr std::size_t longest_line = 4096;
  search.bytes += bytes.size();
  for (const char byte : bytes) {
    if (search.found) return;
    if (byte != '\n' && byte != '\r') {
      search.line += byte;
      if (search.line.size() < longest_line ||
          (byte != ' ' && search.line.size() < 2 * longest_line))
        continue;
    }
    if (prints_nan(search.line)) {
      search.found = {.kind = EventKind::nan_printed, .quote = quote_line(search)};
    } else if (prints_infinite_loss(search.line)) {
      search.found = {.kind = EventKind::infinity_printed, .quote = quote_line(search)};
    }
    follow_results(search);
    search.lines += byte == '\n' ? 1 : 0;
    search.line.clear();
  }
}

void start_nan_search(supervisor::RunOptions& options, RunState& state) {
  if (!looks_for_nan(options.questions, options.checks)) return;
  options.add_output_reader([&search = state.nan_search.emplace()](std::string_view bytes) {
    search_output(search, bytes);
  });
}

void note_outputs(const supervisor::Supervisor& supervisor, supervisor::Wakeup /*wakeup*/,
                  RunState& state) {
  if (state.nan_search) state.nan_search->has_standard_output = supervisor.reads_standard_output();
}

void add_printed_nan(const RunState& state, Evidence& evidence) {
  if (!state.nan_search || state.output_is_shared) return;
  NanSearch search = *state.nan_search;
  if (search.has_standard_output) evidence.output_bytes = search.bytes;
  if (evidence.exit) search_output(search, "\n");
  if (!search.found && evidence.exit && !search.infinite_results.empty())
    search.found = {.kind = EventKind::infinity_printed,
                    .quote = search.infinite_results.begin()->second};
  if (!search.found) return;
  add_program_output(evidence, {{.events = {*search.found}}});
}

}  // namespace

const Collector nan_in_output{.name = "search the output for NaN",
                              .prepare = start_nan_search,
                              .follow = note_outputs,
                              .collect = add_printed_nan};

}  // namespace gpudoctor::collectors
