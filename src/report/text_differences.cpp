#include "report/phrases.hpp"
#include "report/tables.hpp"
#include "report/text_parts.hpp"

namespace gpudoctor::report {
namespace {

void write_briefly(TextWriter& page, std::string_view heading, std::span<const Finding> findings,
                   Colour colour) {
  if (findings.empty()) return;
  page.line(Colour::bold, heading, "", 0);
  for (const Finding& finding : findings)
    page.line(colour, "   " + title_of(finding), ": " + claim_of(finding), 5);
  page.gap();
}

}  // namespace

void write_differences(TextWriter& page, const Report& report) {
  const Differences& differences = *report.differences;
  if (!differences.of_machines && !report.outcome.findings.empty())
    page.line(Colour::bold, "== New", "", 0);
  for (const Finding& finding : report.outcome.findings) write_finding(page, finding);
  write_briefly(page, "== Cured", differences.cured, Colour::green);
  write_briefly(page, "== Unchanged", differences.unchanged, Colour::plain);
  if (!differences.changes.empty()) {
    page.line(Colour::bold, "== Changes", "", 0);
    page.table(change_table(differences.changes));
    page.gap();
  }
  if (!differences.outliers.empty()) page.line(Colour::bold, "== Odd ones out", "", 0);
  for (const Outlier& outlier : differences.outliers)
    page.row(outlier.topic, describe(outlier), Colour::yellow);
  page.gap();
}

}  // namespace gpudoctor::report
