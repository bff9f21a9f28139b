#pragma once

#include <functional>
#include <string>

#include "model/recording.hpp"
#include "runner/target_device.hpp"
#include "scenario/plan.hpp"

namespace gpudoctor::scenario {

/// Called about ten times a second with the name of what is running.
using Progress = std::function<void(const std::string&)>;

/// Called after each point. It can call `so_far` to get a record that it can save.
using Checkpoint = std::function<void(const std::function<ScenarioRecord()>& so_far)>;

/// Runs each point of a plan in a process of its own, under the recorder.
ScenarioRecord run_plan(const Plan& plan, runner::TargetDevice& target, const Progress& progress,
                        const Checkpoint& checkpoint);

}  // namespace gpudoctor::scenario
