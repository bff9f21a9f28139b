#include "diagnosis/memory_breakdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "diagnosis/clues.hpp"
#include "diagnosis/codes.hpp"
#include "diagnosis/weight.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr std::size_t listed_sites = 6;

std::uint64_t held_by_sites(const Shortage& figures) {
  std::uint64_t bytes = 0;
  for (const SiteUsage& usage : figures.sites) {
    if (usage.kind != "managed") bytes += usage.live_bytes;
  }
  return bytes;
}

Clue row(std::string label, std::uint64_t bytes, std::string_view what) {
  return {std::move(label),
          fmt::format("{}{}{}", format_bytes(bytes), what.empty() ? "" : ", ", what)};
}

Clue site_row(const SiteUsage& usage) {
  if (usage.is_context()) {
    return row("contexts", usage.live_bytes,
               fmt::format("{} from {}", counted(usage.live, "context"), describe(usage.site)));
  }
  if (!usage.site.pool.empty())
    return row("pool", usage.live_bytes, usage.site.pool + "'s allocator");
  if (!usage.site.library.empty()) {
    return row("library", usage.live_bytes,
               fmt::format("{}, called from {}", usage.site.library, describe(usage.site)));
  }
  const auto noun = usage.kind == "plain" ? "buffer" : usage.kind + " buffer";
  return row("buffers", usage.live_bytes,
             fmt::format("{} from {}", counted(usage.live, noun), describe(usage.site)));
}

/// One entry for each pool, and for each library at each place, however it allocates inside.
std::vector<SiteUsage> largest_first(const std::vector<SiteUsage>& sites) {
  std::vector<SiteUsage> merged;
  for (const SiteUsage& usage : sites) {
    if (usage.live == 0 || usage.live_bytes == 0 || usage.kind == "managed") continue;
    const auto same = std::ranges::find_if(merged, [&](const SiteUsage& other) {
      if (other.is_context() || usage.is_context()) return false;
      if (!usage.site.pool.empty()) return other.site.pool == usage.site.pool;
      return !usage.site.library.empty() && other.site.library == usage.site.library &&
             describe(other.site) == describe(usage.site);
    });
    if (same == merged.end()) {
      merged.push_back(usage);
    } else {
      same->live_bytes += usage.live_bytes;
    }
  }
  std::ranges::stable_sort(merged, std::greater{}, &SiteUsage::live_bytes);
  return merged;
}

std::vector<Clue> own_rows(const Shortage& figures) {
  std::vector<Clue> rows;
  std::uint64_t unlisted = 0;
  for (const SiteUsage& usage : largest_first(figures.sites)) {
    if (rows.size() < listed_sites) {
      rows.push_back(site_row(usage));
    } else {
      unlisted += usage.live_bytes;
    }
  }
  if (unlisted > 0) rows.push_back(row("buffers", unlisted, "from other places"));
  const auto reserved = figures.pool_reserved_bytes;
  if (reserved && figures.pool_allocated_bytes) {
    const auto used = std::min(*figures.pool_allocated_bytes, *reserved);
    const auto split =
        fmt::format("{} in use and {} cached", format_bytes(used), format_bytes(*reserved - used));
    rows.push_back(figures.sites.empty() ? row("pool", *reserved, split)
                                         : Clue{"in the pool", split});
  }
  if (figures.sites.empty() && figures.process_bytes > reserved.value_or(0)) {
    rows.push_back(row("process", *figures.process_bytes - reserved.value_or(0),
                       reserved ? "outside the pool" : ""));
  }
  return rows;
}

}  // namespace

bool is_memory_failure(const Failure& failure) {
  if (failure.shortage) return true;
  const bool host_memory = failure.call.find("Host") != std::string::npos;
  return (has_code(failure, {code::out_of_memory}) && !host_memory) ||
         failure.name.ends_with("_ALLOC_FAILED") ||
         failure.name.ends_with("DEVICE_ALLOCATION_FAILED") ||
         failure.name == "CURAND_STATUS_ALLOCATION_FAILED";
}

std::optional<Exhaustion> find_exhaustion(const ProcessScope& scope) {
  auto all = scope.failures(is_memory_failure);
  if (all.empty()) return {};
  std::ranges::stable_sort(all, std::greater{}, [&](const Failure* failure) {
    return std::tuple(failure->shortage && !failure->quote, severity_of(scope, *failure),
                      failure->shortage && failure->shortage->total_bytes,
                      failure->shortage.has_value());
  });
  Exhaustion found{.failure = all.front(),
                   .figures = all.front()->shortage.value_or(Shortage{}),
                   .severity = severity_of(scope, *all.front())};
  if (found.failure->quote) return found;

  const auto message =
      std::ranges::find_if(all, [](const Failure* f) { return f->quote.has_value(); });
  if (message != all.end()) {
    found.message = *message;
    found.severity = std::max(found.severity, severity_of(scope, **message));
    if (const auto& stated = (*message)->shortage) {
      found.figures.pool_reserved_bytes = stated->pool_reserved_bytes;
      found.figures.pool_allocated_bytes = stated->pool_allocated_bytes;
    }
  }
  // The program went on, but handed the buffer it never got to a kernel.
  if (std::ranges::any_of(scope.process.suspects, &Launch::has_null_argument) &&
      !found.failure->succeeded_afterwards) {
    found.severity = Severity::error;
  }
  return found;
}

std::optional<std::uint64_t> unattributed_bytes(const Shortage& figures) {
  if (!figures.total_bytes || !figures.free_bytes) return {};
  const auto own = figures.sites.empty() ? (figures.process_bytes ? figures.process_bytes
                                                                  : figures.pool_reserved_bytes)
                                         : held_by_sites(figures);
  if (!own) return {};
  const std::uint64_t known = *own + *figures.free_bytes;
  return *figures.total_bytes - std::min(known, *figures.total_bytes);
}

std::vector<Clue> memory_breakdown(const Shortage& figures, const std::optional<Budget>& budget) {
  std::vector<Clue> rows = own_rows(figures);
  const auto rest = unattributed_bytes(figures);
  const std::uint64_t others = std::min(figures.others_bytes.value_or(0), rest.value_or(~0ULL));
  if (figures.others_bytes) rows.push_back(row("others", others, "held by other processes"));
  if (rest && *rest > others) {
    rows.push_back(row("the rest", *rest - others,
                       figures.others_bytes ? "the driver's own: a context, code, rounding"
                                            : "the driver's own, or another process's"));
  }
  if (figures.free_bytes) rows.push_back(row("free", *figures.free_bytes, ""));
  if (figures.total_bytes) {
    const char* kind = !budget             ? ""
                       : budget->simulated ? "a simulated budget"
                                           : "the budget of this run";
    rows.push_back(row("total", *figures.total_bytes, kind));
  }
  return rows;
}

std::optional<Clue> free_memory_trend(const MemoryUse& memory) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t widest = 16;
  // What a program frees on its way out is no part of the trend.
  const auto lowest = std::ranges::min_element(memory.free_bytes);
  const auto count = static_cast<std::size_t>(lowest - memory.free_bytes.begin()) + 1;
  if (count < 3) return {};
  const std::uint64_t high = *std::max_element(memory.free_bytes.begin(), lowest);
  const std::size_t width = std::min(count, widest);
  std::string plot;
  for (std::size_t column = 0; column < width; ++column) {
    const std::uint64_t sample = memory.free_bytes[column * (count - 1) / (width - 1)];
    plot += bars.at((sample - *lowest) * (bars.size() - 1) / (high - *lowest) % bars.size());
  }
  return Clue{"trend",
              fmt::format("{}  {} free, then {}", plot, format_bytes(memory.free_bytes.front()),
                          format_bytes(memory.free_min_bytes.value_or(*lowest)))};
}

void report_exhaustion(ProcessScope& scope, const Exhaustion& exhaustion, Finding finding) {
  std::vector<Clue> evidence{clue(*exhaustion.failure)};
  if (exhaustion.message != nullptr) evidence.push_back(clue(*exhaustion.message));
  for (Clue& entry : memory_breakdown(exhaustion.figures, scope.run.budget))
    evidence.push_back(std::move(entry));
  finding.evidence.insert(finding.evidence.begin(), evidence.begin(), evidence.end());
  finding.severity = exhaustion.severity;
  if (finding.severity == Severity::note) finding.summary += "; the program went on";
  if (!finding.location) finding.location = exhaustion.failure->site;
  scope.explain(is_memory_failure);
  scope.report(std::move(finding), exhaustion.failure->order);
}

}  // namespace gpudoctor::diagnosis
