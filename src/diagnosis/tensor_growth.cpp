#include "diagnosis/tensor_growth.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/facts.hpp"
#include "diagnosis/trend.hpp"
#include "model/describe.hpp"
#include "model/text.hpp"
#include "model/units.hpp"

namespace gpudoctor::diagnosis {
namespace {

/// Outside a model every tensor counts as a step, so it takes more of them to be sure.
std::uint64_t fewest_steps(const TensorSite& line) { return line.purpose == "other" ? 8 : 4; }

bool piles_up(const TensorSite& line) {
  return !is_model_state(line) && line.steps_of_more_tensors >= fewest_steps(line);
}

/// A batch that gets larger looks the same but for the call, and a model's cache is meant to
/// grow.
bool is_joined(const TensorSite& line) {
  return line.purpose == "other" && line.steps_of_more_bytes >= fewest_steps(line) &&
         line.concatenates;
}

std::vector<std::uint64_t> samples_up_to_peak(const TensorUse& use) {
  const auto& all = use.sampled_bytes;
  const auto count = static_cast<std::size_t>(std::ranges::max_element(all) - all.begin()) + 1;
  if (count < fewest_trend_samples) return {};
  return trend_samples(std::span(all).first(count));
}

/// The user's line that called the model, if the tensors were made inside it.
const Frame* loop_around(const Site& site) {
  const Frame* outside = nullptr;
  bool in_model = false;
  for (const Frame& frame : site.stack) {
    if (frame.function == "_call_impl") {
      in_model = true;
      outside = nullptr;
    } else if (in_model && outside == nullptr && frame.is_own_python()) {
      outside = &frame;
    }
  }
  return outside != nullptr && (outside->file != site.file || outside->line != site.line) ? outside
                                                                                          : nullptr;
}

std::string fix_for(const TensorGrowth& growth) {
  const TensorSite& largest = growth.lines.front();
  if (growth.by_joining) {
    const bool in_trainer = std::ranges::any_of(largest.site.stack, [](const Frame& frame) {
      return contains(frame.file, "/transformers/trainer");
    });
    return in_trainer
               ? "The Trainer keeps all predictions on the GPU. Set eval_accumulation_steps=1, "
                 "or shrink them with preprocess_logits_for_metrics."
               : "Each step joins its result to all the earlier ones. Append "
                 "result.detach().cpu() to a list, and join the list once after the loop.";
  }
  if (std::ranges::any_of(growth.lines, &TensorSite::for_backward)) {
    return "Something keeps each step's result, and with it the autograd graph. Store or add up "
           "loss.item() or result.detach(), and evaluate under torch.no_grad(). If the steps are "
           "one sequence with one backward pass, shorten it instead.";
  }
  if (largest.purpose == "other") {
    return "Something keeps the tensors of each step, such as a list or a cache. Store "
           "result.cpu() "
           "or result.item(), or put a bound on it. If you need them all, keep them on the CPU and "
           "move one batch at a time.";
  }
  return "Something keeps each step's result on the GPU, such as a list, a cache or a hook. Store "
         "result.cpu() or result.item(), or put a bound on it. A slice keeps its whole tensor "
         "alive.";
}

}  // namespace

std::optional<TensorGrowth> find_growth(Tensors tensors) {
  TensorGrowth growth;
  std::uint64_t changing_bytes = 0;
  for (const TensorSite& line : tensors) {
    if (!is_model_state(line)) changing_bytes += line.live_bytes;
    if (piles_up(line) || is_joined(line)) growth.lines.push_back(line);
  }
  growth.bytes = bytes_of(growth.lines);
  if (growth.lines.empty() || growth.bytes < changing_bytes / 4) return {};
  const TensorSite& largest = growth.lines.front();
  growth.by_joining = !piles_up(largest);
  growth.steps = growth.by_joining ? largest.steps_of_more_bytes : largest.steps_of_more_tensors;
  return growth;
}

Finding describe_growth(const TensorGrowth& growth, const TensorUse& use, Tensors all) {
  const Site& site = growth.lines.front().site;
  LiveTensors held = largest_tensors(growth.lines);
  held.total_bytes = bytes_of(all);
  held.sampled_bytes = samples_up_to_peak(use);
  Finding finding{.confidence = Confidence::likely,
                  .summary = fmt::format("live tensors grow by {} a step, and reached {} in {}",
                                         format_bytes(growth.bytes / growth.steps),
                                         format_bytes(growth.bytes), counted(growth.steps, "step")),
                  .facts = {std::move(held)},
                  .location = location_of(Role::allocation, site)};
  if (const Frame* loop = loop_around(site))
    finding.facts.emplace_back(Remark{"each step", "calls the model at " + describe(*loop)});
  finding.fix = fix_for(growth);
  return finding;
}

}  // namespace gpudoctor::diagnosis
