#include <fmt/format.h>

#include <utility>

#include "report/fields.hpp"
#include "report/phrases.hpp"
#include "report/plot.hpp"
#include "report/tables.hpp"
#include "report/text_parts.hpp"

namespace gpudoctor::report {
namespace {

void write_sweep(TextWriter& page, const VariantReport& variant) {
  page.table(sweep_table(variant));
  page.gap();
  const std::vector<Plot> plots = sweep_plots(*variant.sweep);
  for (const Plot& plot : plots) page.row(plot.title, sparkline(plot));
  const bool fails = variant.sweep->first_failure() != nullptr;
  if (fails && !plots.empty()) page.row("failed", failure_marks(plots.front()));
  page.row("sweep", describe(*variant.sweep), fails ? Colour::red : Colour::green);
  page.gap();
}

}  // namespace

void write_variant(TextWriter& page, const ScenarioReport& scenario, const VariantReport& variant) {
  const Outcome& outcome = variant.outcome;
  const Colour colour = colour_of(tone_of(variant.status));
  page.line(colour, fmt::format("{} [{}]", variant.plan.name, status_of(variant)),
            variant.plan.summary.empty() ? "" : " " + variant.plan.summary, 2);
  Colour label_colour = variant.reason.empty() ? Colour::blue : colour;  // the reason comes first
  for (const Field& field : fields_of(variant))
    page.row(field.label, field.text, std::exchange(label_colour, Colour::blue));
  for (const std::string& caveat : outcome.caveats) page.row("note", caveat);
  page.gap();
  if (variant.sweep) write_sweep(page, variant);
  std::vector<std::string> verified = proofs(scenario, variant);
  for (const Finding& finding : outcome.findings)
    write_finding(page, finding, std::exchange(verified, {}));
  write_history(page, outcome);
}

void write_scenarios(TextWriter& page, const Report& report) {
  for (const ScenarioReport& scenario : report.scenarios) {
    page.line(Colour::bold, "== " + scenario.name,
              scenario.summary.empty() ? "" : ": " + scenario.summary, 3);
    const char* label = "background";
    for (const std::string& paragraph : scenario.background)
      page.row(std::exchange(label, ""), paragraph);
    page.gap();
    for (const VariantReport& variant : scenario.variants) write_variant(page, scenario, variant);
  }
}

}  // namespace gpudoctor::report
