#include "scenario/plan.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "model/units.hpp"
#include "scenario/binding.hpp"
#include "scenario/section.hpp"
#include "supervisor/installation.hpp"

namespace gpudoctor::scenario {
namespace {

constexpr double program_deadline_ms = 120'000;
constexpr double kernel_deadline_ms = 30'000;

void require_known(const char* what, const std::string& name, const Strings& known) {
  if (std::ranges::find(known, name) == known.end())
    throw UsageError(unknown_name_message(what, name, known));
}

void check_value(const Parameter& parameter, double value) {
  const auto refuse = [&](const std::string& why) {
    return UsageError(fmt::format("{} is {}, {}", parameter.name, value, why));
  };
  if (!parameter.real && value != std::floor(value)) throw refuse("and must be a whole number");
  if (!parameter.real && (value < 0 || value >= exact_integer_limit))
    throw refuse("and a size must be from 0 to 2^53");
  if (parameter.min && value < *parameter.min)
    throw refuse(fmt::format("below the least, {}", *parameter.min));
  if (parameter.max && value > *parameter.max)
    throw refuse(fmt::format("above the most, {}", *parameter.max));
}

class Planner {
 public:
  Planner(const Scenario& scenario, const Request& request, const Device* device)
      : scenario_(scenario),
        request_(request),
        compiler_(device),
        // Without a device any plausible figures serve, since nothing will run.
        of_device_{{"multiprocessors",
                    device != nullptr ? static_cast<double>(device->multiprocessors) : 80},
                   {"compute_capability", device != nullptr ? architecture_of(*device) : 80}} {}

  Plan plan() {
    Plan plan{&scenario_};
    for (const Variant& variant : scenario_.variants) {
      if (request_.wants(variant.name)) plan.variants.push_back(plan_variant(variant));
    }
    if (!plan.variants.empty() && !scenario_.calibrate.empty() && !request_.free_memory &&
        !request_.profile)
      plan.calibrate =
          command_line(scenario_.calibrate, plan.variants.front().points.back().values);
    return plan;
  }

 private:
  [[nodiscard]] Values values_at(const Variant& variant, const Values& swept) const {
    Values chosen = request_.set;
    chosen.insert(swept.begin(), swept.end());
    chosen.insert(variant.set.begin(), variant.set.end());
    Values values = of_device_;
    for (const Parameter& parameter : scenario_.parameters) {
      const auto given = chosen.find(parameter.name);
      const double value =
          given != chosen.end() ? given->second : at_place("at /parameters/" + parameter.name, [&] {
            return expression::evaluate(parameter.default_value, values);
          });
      check_value(parameter, value);
      values[parameter.name] = value;
    }
    return values;
  }

  /// A path is relative to the scenario's file. A bare name is one of our programs, or on PATH.
  [[nodiscard]] Strings command_line(Strings words, const Values& values) const {
    for (std::string& word : words) word = expression::substitute(word, values);
    std::string& program = words.front();
    const auto ours = supervisor::Installation::of_this_program().programs() / program;
    if (std::error_code error; program.find('/') != std::string::npos) {
      program = (scenario_.folder / program).lexically_normal();
      if (!std::filesystem::exists(program, error))
        throw UsageError(printable(fmt::format("there is no program '{}'", program)));
    } else if (exists(ours, error)) {
      program = ours;
    }
    return words;
  }

  /// The command line's sweeps replace the variant's own.
  [[nodiscard]] std::vector<Values> sweep_of(const Variant& variant) const {
    std::vector<Sweep> sweeps = request_.sweeps;
    std::erase_if(sweeps, [&](const Sweep& sweep) {
      return std::ranges::count(scenario_.parameters, sweep.parameter, &Parameter::name) == 0;
    });
    if (sweeps.empty()) sweeps = variant.sweeps;
    std::set<Values> points{Values{}};
    for (const Sweep& sweep : sweeps) {
      if (request_.set.contains(sweep.parameter)) continue;
      for (Values point : std::exchange(points, {})) {
        for (const double value : sweep.values) {
          point[sweep.parameter] = value;
          points.insert(point);
        }
      }
    }
    return {points.begin(), points.end()};
  }

  [[nodiscard]] Repetition repetition() const {
    const Repetition& asked = request_.repetition;
    if (request_.every_scenario && !asked.repeats && !asked.warmup) return {.repeats = 1};
    return {asked.warmup ? asked.warmup : scenario_.repetition.warmup,
            asked.repeats ? asked.repeats : scenario_.repetition.repeats};
  }

  SingleKernelLaunch single_launch(const Kernel& kernel, const Values& values) {
    auto built =
        at_place("at " + kernel.place, [&] { return compiler_.build(scenario_, kernel, values); });
    single_kernel::LaunchTask task = bind(scenario_, kernel, built->signature, values);
    return {std::move(built), std::move(task), kernel.guessed};
  }

  Reference reference(const Point& point, const std::string& name,
                      const single_kernel::Argument& buffer) {
    Strings names;
    for (const Variant& variant : scenario_.variants) {
      if (variant.kernel) names.push_back(variant.name);
    }
    require_known("single kernel's variant", name, names);
    const Variant& other = *std::ranges::find(scenario_.variants, name, &Variant::name);
    Reference found{name, buffer.name, single_launch(*other.kernel, values_at(other, point.swept))};
    const bool matches =
        std::ranges::any_of(found.launch.task.arguments, [&](const single_kernel::Argument& twin) {
          return twin.name == buffer.name && twin.type == buffer.type && twin.count == buffer.count;
        });
    if (!matches && found.launch.kernel->lack.empty()) {
      throw UsageError(
          printable(fmt::format("'{}' has no buffer '{}' of {} {} elements to check against", name,
                                buffer.name, buffer.count, buffer.type)));
    }
    return found;
  }

  void add_lone_launch(Point& point, const Variant& variant) {
    const Kernel& kernel = *variant.kernel;
    point.single_kernel = single_launch(kernel, point.values);
    for (std::size_t i = 0; i < point.single_kernel->task.arguments.size(); ++i) {
      const auto& check = kernel.arguments[i].check;
      if (!check || check->variant.empty() || check->variant == variant.name) continue;
      point.references.push_back(
          at_place(fmt::format("at {}/arguments/{}/check", kernel.place, i), [&] {
            return reference(point, check->variant, point.single_kernel->task.arguments[i]);
          }));
    }
  }

  Point plan_point(const Variant& variant, const Values& swept) {
    Point point{values_at(variant, swept), swept};
    if (variant.kernel) {
      add_lone_launch(point, variant);
    } else {
      point.command = at_place("the command of " + variant.name,
                               [&] { return command_line(variant.command, point.values); });
    }
    if (!variant.free_memory.empty()) {
      Values names = point.values;
      if (!scenario_.calibrate.empty())
        names.insert({{"context_bytes", gib}, {"library_bytes", gib}});
      at_place("free_memory",
               [&] { return expression::evaluate_size(variant.free_memory, names); });
    }
    return point;
  }

  PlannedVariant plan_variant(const Variant& variant) {
    PlannedVariant planned{
        .plan = {.name = variant.name,
                 .summary = variant.summary,
                 .fixes = variant.fixes,
                 .experiment = request_.is_experiment(),
                 .single_kernel = variant.kernel.has_value()},
        .guard = variant.guard,
        .free_memory = request_.free_memory ? std::to_string(*request_.free_memory)
                       : request_.profile   ? ""
                                            : variant.free_memory,
        .deadline_ms = request_.deadline_ms.value_or(scenario_.deadline_ms.value_or(
            variant.kernel ? kernel_deadline_ms : program_deadline_ms)),
        .repetition = repetition()};
    if (!request_.is_experiment()) {
      planned.plan.expected = variant.expect;
      planned.plan.allowed = variant.allow;
    }
    for (const Values& swept : sweep_of(variant))
      planned.points.push_back(plan_point(variant, swept));
    const Point& last = planned.points.back();
    if (last.single_kernel) planned.plan.skipped = last.single_kernel->kernel->lack;
    for (const Parameter& parameter : scenario_.parameters) {
      planned.plan.parameters[parameter.name] = last.values.at(parameter.name);
      if (parameter.assumed && !request_.set.contains(parameter.name))
        planned.plan.assumed.push_back(parameter.name);
    }
    return planned;
  }

  const Scenario& scenario_;
  const Request& request_;
  KernelCompiler compiler_;
  Values of_device_;
};

}  // namespace

void check_names(std::span<const Scenario> scenarios, const Request& request) {
  Strings parameters;
  Strings variants;
  for (const Scenario& scenario : scenarios) {
    for (const Parameter& parameter : scenario.parameters) parameters.push_back(parameter.name);
    for (const Variant& variant : scenario.variants) variants.push_back(variant.name);
  }
  for (const auto& [name, value] : request.set) require_known("parameter", name, parameters);
  for (const std::string& name : request.variants) require_known("variant", name, variants);
  for (const Sweep& sweep : request.sweeps) {
    require_known("parameter", sweep.parameter, parameters);
    if (request.set.contains(sweep.parameter))
      throw UsageError(sweep.parameter + " is given to both --set and --sweep");
  }
}

std::vector<Plan> make_plans(std::span<const Scenario> scenarios, const Request& request,
                             const Device* device) {
  std::vector<Plan> plans;
  for (const Scenario& scenario : scenarios) {
    Plan plan =
        at_place(scenario.shown_file, [&] { return Planner(scenario, request, device).plan(); });
    if (!plan.variants.empty()) plans.push_back(std::move(plan));
  }
  return plans;
}

}  // namespace gpudoctor::scenario
