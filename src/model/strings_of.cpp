#include "model/strings_of.hpp"

#include <set>
#include <string_view>

#include "model/evidence_json.hpp"

namespace gpudoctor {
namespace {

/// Rules compare these with words of their own.
bool is_vocabulary(std::string_view key, std::string_view parent) {
  static const std::set<std::string_view> keys{"api",          "call",  "compute_mode",
                                               "element_type", "kind",  "pool",
                                               "status",       "topic", "throttle_reasons"};
  if (key == "name") return parent == "failures" || parent == "checks" || parent == "devices";
  return keys.contains(key) || (key == "library" && parent != "details");
}

class Walk {
 public:
  explicit Walk(const StringVisitor& visitor) : visitor_(visitor) {}

  template <typename... Parts>
  void all(Parts&... parts) const {
    (visit(parts), ...);
  }

 private:
  void visit(std::string& text) const {
    if (!text.empty()) visitor_.text(text);
  }

  template <typename Item>
  void visit(std::vector<Item>& items) const {
    for (Item& item : items) visit(item);
  }

  template <typename Item>
  void visit(std::optional<Item>& item) const {
    if (item) visit(*item);
  }

  /// Evidence goes by way of its JSON, so that no member of it can be forgotten.
  template <typename Part>
  void visit(Part& part) const {
    Json json = part;
    visit_json(json, "", "");
    part = json.get<Part>();
  }

  void visit_json(Json& json, std::string_view key, std::string_view parent) const {
    if (json.is_object()) {
      for (auto& [name, value] : json.get_ref<Json::object_t&>()) visit_json(value, name, key);
    } else if (json.is_array()) {
      for (Json& item : json) visit_json(item, key, parent);
    } else if (json.is_string() && key == "host") {
      visitor_.host(json.get_ref<std::string&>());
    } else if (json.is_string() && !is_vocabulary(key, parent)) {
      visit(json.get_ref<std::string&>());
    }
  }

  void visit(Device& device) const { visit(device.uuid); }
  void visit(Clue& clue) const { visit(clue.text); }
  void visit(VariantPlan& plan) const { all(plan.summary, plan.skipped); }
  void visit(VariantRecord& variant) const { all(variant.plan, variant.runs); }
  void visit(VariantReport& variant) const { all(variant.plan, variant.reason, variant.outcome); }
  void visit(ScenarioRecord& each) const { all(each.summary, each.background, each.variants); }
  void visit(ScenarioReport& each) const { all(each.summary, each.background, each.variants); }
  void visit(Outlier& outlier) const { all(outlier.machines, outlier.value, outlier.usual); }
  void visit(Differences& found) const { all(found.cured, found.unchanged, found.outliers); }

  void visit(RecentLaunch& recent) const {
    Process holder{.last_launches = {recent}};
    visit(holder);
    recent = holder.last_launches.front();
  }

  void visit(Finding& finding) const {
    all(finding.summary, finding.evidence, finding.fix, finding.kernel, finding.suspects,
        finding.location, finding.process);
  }

  void visit(Outcome& outcome) const {
    all(outcome.findings, outcome.figures, outcome.caveats, outcome.not_examined,
        outcome.last_launches);
  }

  const StringVisitor& visitor_;
};

}  // namespace

void each_string(Recording& recording, const StringVisitor& visitor) {
  Walk(visitor).all(recording.program, recording.runs, recording.scenarios, recording.damage);
}

void each_string(Report& report, const StringVisitor& visitor) {
  Walk(visitor).all(report.why_replayed, report.program, report.devices, report.profile,
                    report.machine, report.outcome, report.scenarios, report.differences);
}

}  // namespace gpudoctor
