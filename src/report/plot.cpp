#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.hpp"
#include "report/phrases.hpp"

namespace gpudoctor::report {
namespace {

std::string format_size(double bytes) {
  return format_bytes(static_cast<std::uint64_t>(std::min(bytes, exact_integer_limit)));
}

std::optional<double> drawable(std::optional<double> value) {
  return value && std::isfinite(*value) && *value >= 0 ? value : std::nullopt;
}

bool has_value(const PlotPoint& point) { return point.y.has_value(); }

/// The points that each character stands for.
std::vector<std::span<const PlotPoint>> characters(const Plot& plot) {
  const std::size_t count = plot.points.size();
  const std::size_t width = std::min<std::size_t>(count, 40);
  std::vector<std::span<const PlotPoint>> all;
  for (std::size_t i = 0; i < width; ++i) {
    const std::size_t start = i * count / width;
    all.push_back(std::span(plot.points).subspan(start, (i + 1) * count / width - start));
  }
  return all;
}

}  // namespace

double Plot::highest() const {
  double most = 0;
  for (const PlotPoint& point : points) most = std::max(most, point.y.value_or(0));
  return most;
}

std::optional<Plot> memory_plot(const Outcome& outcome) {
  if (outcome.free_memory.size() < 2) return std::nullopt;
  Plot plot{"free memory", "time", {}, format_ms, format_size};
  for (const MemorySample& sample : outcome.free_memory)
    plot.points.push_back({sample.ms, static_cast<double>(sample.free_bytes)});
  return plot;
}

std::vector<Plot> sweep_plots(const SweepTable& sweep) {
  // A line has room for one parameter.
  if (sweep.parameters.size() != 1) return {};
  const bool timed = std::ranges::any_of(
      sweep.points, [](const SweepPoint& point) { return point.timings.kernel_ms.has_value(); });
  Plot time{timed ? "kernel time" : "time in all",
            sweep.parameters.front(),
            {},
            format_number,
            format_ms,
            true};
  Plot free_memory{"headroom", sweep.parameters.front(), {}, format_number, format_size, true};
  for (const SweepPoint& point : sweep.points) {
    // A projected time was measured at a smaller size, so it is not plotted.
    const auto kernel_ms = point.timings.projected ? std::nullopt : point.timings.kernel_ms;
    time.points.push_back(
        {point.values.front(), drawable(timed ? kernel_ms : point.timings.wall_ms), point.failed});
    free_memory.points.push_back(
        {point.values.front(), std::optional<double>(point.free_min_bytes), point.failed});
  }
  std::vector plots{time, free_memory};
  std::erase_if(plots, [](const Plot& plot) {
    return plot.points.size() < 2 || std::ranges::none_of(plot.points, has_value);
  });
  return plots;
}

std::string course_of(const Plot& plot) {
  std::vector<double> values;
  for (const PlotPoint& point : plot.points)
    if (point.y) values.push_back(*point.y);
  const auto [least, most] = std::ranges::minmax_element(values);
  const auto [low_end, high_end] = std::minmax(values.front(), values.back());
  std::vector<std::string> stops{plot.format_y(values.front())};
  for (const auto turn : {std::min(least, most), std::max(least, most)})
    if (*turn < low_end || *turn > high_end) stops.push_back(plot.format_y(*turn));
  stops.push_back(plot.format_y(values.back()));
  stops.erase(std::unique(stops.begin(), stops.end()), stops.end());
  return stops.size() == 1 ? stops.front() + " throughout" : joined(stops, " → ");
}

std::string sparkline(const Plot& plot) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double highest = std::max(plot.highest(), plot.ceiling);
  std::string line;
  for (const auto points : characters(plot)) {
    const auto last = std::find_if(points.rbegin(), points.rend(), has_value);
    const double share = last != points.rend() && highest > 0 ? *last->y / highest : 0;
    line += last == points.rend() ? "·" : bars.at(std::lround(share * (bars.size() - 1)));
  }
  return fmt::format("{}  {}", line, course_of(plot));
}

std::string failure_marks(const Plot& plot) {
  std::string marks;
  for (const auto points : characters(plot))
    marks += std::ranges::any_of(points, &PlotPoint::failed) ? 'x' : '.';
  return marks;
}

}  // namespace gpudoctor::report
