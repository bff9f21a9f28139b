#include "compare/machines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/units.hpp"

namespace gpudoctor::compare {
namespace {

using Names = std::vector<std::string>;
using Groups = std::map<std::string, Names>;  ///< machines, by their value

constexpr double slow_share = 0.8;           // of the median bandwidth
constexpr double total_memory_share = 0.98;  // drivers reserve slightly different amounts
constexpr double free_memory_share = 0.9;
constexpr const char* healthy = "no faults";

struct Node {
  std::string name;
  const Report* report;

  [[nodiscard]] std::span<const DeviceHealth> health() const {
    return report->machine ? report->machine->health : std::span<const DeviceHealth>{};
  }
};

std::string listed(const Names& names) {
  constexpr std::size_t most = 6;
  const auto shown = std::span(names).first(std::min(most, names.size()));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

/// Names each machine by its host name, or by its file if the host name is not unique.
std::vector<Node> nodes_of(std::span<const NamedReport> reports) {
  std::vector<Node> nodes;
  std::map<std::string, int> uses;
  for (const auto& [file, report] : reports)
    ++uses[nodes.emplace_back(Node{report.machine ? report.machine->host : "", &report}).name];
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].name.empty() || uses[nodes[i].name] > 1) nodes[i].name = reports[i].file;
  }
  return nodes;
}

std::string models_of(const Node& node, bool with_counts) {
  std::map<std::string, int> counts;
  for (const Device& device : node.report->devices) ++counts[device.name];
  Names parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts)
    parts.push_back(with_counts ? fmt::format("{} x {}", count, name) : name);
  return parts.empty() ? "no usable GPU" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string driver_of(const Node& node) {
  const Device& device = node.report->devices.front();
  return fmt::format("{} (CUDA {})",
                     device.driver_version.empty() ? "unknown" : device.driver_version,
                     device.cuda_version);
}

/// The worst of a machine's devices.
template <typename Items, typename Member>
std::optional<double> least(const Items& items, Member member) {
  std::optional<double> smallest;
  for (const auto& item : items) {
    if (const std::optional<double> value = item.*member)
      smallest = std::min(*value, smallest.value_or(*value));
  }
  return smallest;
}

/// A link at rest drops its generation, so the current one counts only after a benchmark.
std::string link_of(const Node& node, bool under_load) {
  const auto width = least(node.health(), &DeviceHealth::pcie_width);
  const auto generation = least(node.health(), under_load ? &DeviceHealth::pcie_generation
                                                          : &DeviceHealth::pcie_generation_max);
  return width && generation ? fmt::format("PCIe {}.0 x{}", *generation, *width) : "unknown";
}

/// "clocks" for "device 3: clocks".
std::string without_device(const std::string& check) {
  const std::size_t colon = check.find(": ");
  return colon == std::string::npos ? check : check.substr(colon + 2);
}

std::string health_of(const Node& node) {
  std::set<std::string> faults;
  bool known = false;
  for (const DeviceHealth& device : node.health()) {
    known = known || device.ecc_uncorrected || device.pcie_width || device.memory_used_bytes;
    if (device.ecc_uncorrected > 0U) faults.insert("uncorrected ECC errors");
    if (device.remapped_rows > 0U) faults.insert("remapped rows");
    for (const std::string& reason : device.throttle_reasons) {
      // A busy GPU is meant to reach its power cap, and the other limits are settings.
      if (reason != "power cap" && reason != "application clocks" && reason != "sync boost")
        faults.insert("slowed by " + reason);
    }
  }
  if (faults.empty() && node.report->machine) {
    for (const Check& check : node.report->machine->checks) {
      if (check.status == CheckStatus::failed)
        faults.insert("failed " + without_device(check.name) + " check");
    }
  }
  if (faults.empty()) return known ? healthy : "unknown";
  return fmt::format("{}", fmt::join(faults, ", "));
}

class MachineComparison {
 public:
  std::vector<Outlier> outliers;

  /// Every value but the most common is an outlier. If two values tie, all are outliers.
  template <typename Value>
  void by_majority(const char* topic, std::span<const Node> nodes, Value value_of) {
    Groups groups;
    for (const Node& node : nodes) groups[value_of(node)].push_back(node.name);
    if (groups.size() < 2) return;
    const auto size = [](const auto& group) { return group.second.size(); };
    const auto largest = std::ranges::max_element(groups, {}, size);
    std::string usual = std::ranges::count(groups, size(*largest), size) == 1 ? largest->first : "";
    if (groups.contains(healthy)) usual = healthy;
    groups.erase(usual);
    add(topic, groups, usual);
  }

  /// A figure well below the median is an outlier.
  template <typename Value, typename Format>
  void by_median(const char* topic, std::span<const Node> nodes, double share, Value value_of,
                 Format format) {
    std::vector<double> values;
    for (const Node& node : nodes) {
      if (const auto value = value_of(node)) values.push_back(*value);
    }
    if (values.empty()) return;
    const auto median = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, median);
    Groups groups;
    for (const Node& node : nodes) {
      if (const auto value = value_of(node); value && *value < *median * share)
        groups[format(*value)].push_back(node.name);
    }
    add(topic, groups, format(*median));
  }

 private:
  void add(const char* topic, const Groups& groups, const std::string& usual) {
    for (const auto& [value, machines] : groups)
      outliers.push_back({topic, machines, value, usual});
  }
};

bool was_measured(const Node& node) {
  return least(node.health(), &DeviceHealth::memory_gb_per_s) ||
         least(node.health(), &DeviceHealth::host_link_gb_per_s);
}

/// Memory, link and bandwidth follow from the model, so each model has its own norm.
void survey_model(MachineComparison& survey, std::span<const Node> nodes) {
  const auto bytes = [](const char* what) {
    return [what](double value) {
      return format_bytes(static_cast<std::uint64_t>(std::min(value, exact_integer_limit))) + what;
    };
  };
  const auto total = [](const Node& node) {
    return least(node.report->devices, &Device::memory_total_bytes);
  };
  const std::size_t before = survey.outliers.size();
  survey.by_median("memory", nodes, total_memory_share, total, bytes(" in all"));
  std::set<std::string> smaller;
  for (const Outlier& outlier : std::span(survey.outliers).subspan(before))
    smaller.insert(outlier.machines.begin(), outlier.machines.end());
  const auto free = [&](const Node& node) {
    return smaller.contains(node.name) ? std::nullopt
                                       : least(node.report->devices, &Device::memory_free_bytes);
  };
  survey.by_median("memory", nodes, free_memory_share, free, bytes(" free"));

  const bool under_load = std::ranges::all_of(nodes, was_measured);
  survey.by_majority("link", nodes, [&](const Node& node) { return link_of(node, under_load); });
  const auto rate = [&](auto member, const char* what) {
    survey.by_median(
        "bandwidth", nodes, slow_share,
        [&](const Node& node) { return least(node.health(), member); },
        [&](double value) { return fmt::format("{:.0f} GB/s {}", value, what); });
  };
  rate(&DeviceHealth::memory_gb_per_s, "in memory");
  rate(&DeviceHealth::host_link_gb_per_s, "to the host");
}

std::vector<Outlier> outliers_of(std::vector<Node> nodes) {
  MachineComparison survey;
  survey.by_majority("devices", nodes, [](const Node& node) { return models_of(node, true); });
  std::erase_if(nodes, [](const Node& node) { return node.report->devices.empty(); });
  survey.by_majority("driver", nodes, driver_of);
  std::map<std::string, std::vector<Node>> by_model;
  for (const Node& node : nodes) by_model[models_of(node, false)].push_back(node);
  for (const auto& [model, alike] : by_model) survey_model(survey, alike);
  survey.by_majority("health", nodes, health_of);
  return std::move(survey.outliers);
}

std::vector<Finding> findings_of(std::span<const Node> nodes) {
  std::map<std::tuple<int, std::string, bool>, std::pair<Finding, Names>> causes;
  for (const Node& node : nodes) {
    for (const Finding& finding : node.report->outcome.findings) {
      auto& [first, machines] =
          causes[{-static_cast<int>(finding.severity), finding.id, finding.ignored}];
      if (machines.empty()) first = finding;
      if (machines.empty() || machines.back() != node.name) machines.push_back(node.name);
    }
  }
  std::vector<Finding> findings;
  for (auto& [key, cause] : causes) {
    auto& [finding, machines] = cause;
    finding.process = ProcessId{.host = machines.front()};
    finding.facts.insert(finding.facts.begin(), Remark{"on", listed(machines)});
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

bool describes_machine(const Report& report) {
  return report.command == "probe" || (report.command == "explain" && report.machine &&
                                       !report.outcome.timings.wall_ms && report.scenarios.empty());
}

Report compare_machines(std::span<const NamedReport> reports) {
  const std::vector<Node> nodes = nodes_of(reports);
  Outcome outcome{.findings = findings_of(nodes)};
  Names unexamined;
  Names unmeasured;
  for (const Node& node : nodes) {
    if (!node.report->outcome.not_examined.empty()) unexamined.push_back(node.name);
    if (!was_measured(node)) unmeasured.push_back(node.name);
  }
  if (!unexamined.empty()) outcome.not_examined = "no kernel could be run on " + listed(unexamined);
  if (!unmeasured.empty()) {
    outcome.caveats.push_back(
        fmt::format("Bandwidth was not measured{}; `probe --bench` does that.",
                    unmeasured.size() == nodes.size() ? "" : " on " + listed(unmeasured)));
  }
  return {.command = "compare",
          .outcome = std::move(outcome),
          .differences = Differences{
              .of_machines = true, .reports = nodes.size(), .outliers = outliers_of(nodes)}};
}

}  // namespace gpudoctor::compare
