#include "diagnosis/non_finite_reasons.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "model/text.hpp"

namespace gpudoctor::diagnosis {
namespace {

constexpr const char* also_under_where =
    " A where() or a mask after it does not help, because the gradient still passes through it.";

class Operation {
 public:
  explicit Operation(const NonFiniteOrigin& of) : origin(of) {}

  [[nodiscard]] bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, std::string_view(origin.operation)) != 0;
  }
  [[nodiscard]] bool is_like(std::initializer_list<std::string_view> parts) const {
    return contains_any(origin.operation, parts);
  }
  [[nodiscard]] double least(std::size_t input) const {
    return input < origin.inputs.size() ? origin.inputs[input].least.value_or(NAN) : NAN;
  }
  [[nodiscard]] double most(std::size_t input) const {
    return input < origin.inputs.size() ? origin.inputs[input].most.value_or(NAN) : NAN;
  }
  [[nodiscard]] double largest() const {
    double size = 0;
    for (const TensorRange& input : origin.inputs)
      size = std::max({size, std::abs(input.least.value_or(0)), std::abs(input.most.value_or(0))});
    return size;
  }
  [[nodiscard]] bool made_nan() const { return origin.value == "nan"; }
  [[nodiscard]] bool is_half() const { return origin.type == "float16"; }

  const NonFiniteOrigin& origin;
};

std::optional<Reason> from_mask(const Operation& operation) {
  if (std::ranges::none_of(operation.origin.inputs, &TensorRange::masked) || operation.is({"exp"}))
    return {};
  if (operation.is_like({"softmax", "attention", "logsumexp"})) {
    return Reason{
        "a row is wholly masked with minus infinity",
        "Leave at least one position of each row unmasked, as for an empty or all-padding "
        "sequence, or mask with torch.finfo(scores.dtype).min in place of -inf."};
  }
  if (operation.is_like({"loss", "cross_entropy", "kl_div"})) {
    return Reason{
        "it counts a class that is masked with minus infinity",
        "Do not mask the target's class, and turn label smoothing off, or mask with a large "
        "finite number such as -1e4."};
  }
  return Reason{"it computes with a mask's infinity, as in 0 * inf or inf - inf",
                "Mask with a large finite number such as -1e4, or set the masked entries to 0 with "
                "masked_fill before this line."};
}

std::optional<Reason> from_gradient(const Operation& operation) {
  if (operation.origin.phase != "backward") return {};
  if (operation.is({"acos", "asin", "atanh", "acosh"})) {
    return Reason{"its gradient is infinite at 1 and -1",
                  "Clamp its input to -1 + 1e-6 and 1 - 1e-6."};
  }
  if (operation.is({"sqrt", "pow", "std", "atan2", "hypot", "angle"}) ||
      operation.is_like({"vector_norm", "dist"})) {
    if (operation.is({"sqrt", "pow"}) && operation.least(0) > 0) return {};
    return Reason{
        "its gradient is infinite at 0",
        std::string("Keep its input away from 0, as in (x + 1e-8).sqrt(), or 1e-4 in float16.") +
            also_under_where};
  }
  if (!operation.is_like({"svd", "eig"})) return {};
  return Reason{"its gradient is infinite where two singular values or eigenvalues are equal",
                "Add a little noise to the matrix, or use only the values, as from svdvals."};
}

std::optional<Reason> from_domain(const Operation& operation) {
  const double least = operation.least(0);
  const std::string more = operation.origin.reached == "weight" ? also_under_where : "";
  if (operation.is({"log", "log2", "log10", "log1p"})) {
    const double edge = operation.is({"log1p"}) ? -1 : 0;
    if (least < edge)
      return Reason{"it met a negative number",
                    "Find why its input is negative, or clamp it: x.clamp_min(1e-12)." + more};
    if (least == edge) {
      return Reason{
          "it met 0",
          "For probabilities, use log_softmax or logsigmoid on the logits in place of log after "
          "them.\nOtherwise clamp its input: x.clamp_min(1e-12).log(), or 1e-6 in float16." +
              more};
    }
  }
  if (operation.is({"sqrt", "rsqrt", "pow"}) && operation.made_nan() && least < 0) {
    return Reason{"it met a negative number",
                  "Clamp its input: x.clamp_min(1e-12). Rounding can take a variance or a squared "
                  "distance just below 0." +
                      more};
  }
  if (operation.is({"acos", "asin", "atanh", "logit", "erfinv"}) && operation.largest() >= 1)
    return Reason{"its input lies outside its domain",
                  "Clamp its input to just inside the domain, by 1e-6."};
  return {};
}

Reason eps_in_half() {
  return {"it divides by 0, because the optimizer's eps is 0 in float16",
          "Keep the weights in float32, and use torch.autocast with a GradScaler in place of "
          "model.half().\nOr use bfloat16, or raise eps to 1e-4."};
}

/// The inputs of a whole step start with a weight and its gradient.
std::optional<Reason> from_optimizer_step(const Operation& operation) {
  if (!operation.origin.operation.ends_with(".step")) return {};
  const bool divides = !operation.is_like({"SGD"});
  if (!divides && !operation.made_nan()) {
    return Reason{"the update overflows " + operation.origin.type,
                  "Lower the learning rate, normalise the inputs, and clip gradients with "
                  "torch.nn.utils.clip_grad_norm_."};
  }
  if (divides && operation.is_half()) return eps_in_half();
  return Reason{
      .fix =
          "Check that the optimizer's eps is above 0, that its learning rate is finite, "
          "and that a state which you loaded into it is finite.\nIf the gradient is huge, "
          "clip it with torch.nn.utils.clip_grad_norm_."};
}

std::optional<Reason> from_division(const Operation& operation) {
  const auto& inputs = operation.origin.inputs;
  if (!operation.is(
          {"div", "divide", "true_divide", "reciprocal", "addcdiv", "rsqrt", "remainder", "fmod"}))
    return {};
  const std::size_t divisor = inputs.size() - 1;
  const bool has_zero = operation.least(divisor) == 0 || operation.most(divisor) == 0;
  // From finite inputs, only 0 / 0 gives NaN. A divisor that is no tensor has no range.
  const bool by_number = operation.is({"div", "divide", "true_divide"}) && inputs.size() < 2;
  if (!operation.made_nan() && (!has_zero || (by_number && operation.is_half()))) return {};
  if (operation.origin.phase == "optimizer" && operation.is_half()) return eps_in_half();
  return Reason{
      "it divides by 0",
      "Keep the divisor above 0, as in x / d.clamp_min(1e-8), or 1e-4 in float16. Look for an "
      "empty mask, a constant column or a vector of zeros."};
}

std::optional<Reason> from_counting(const Operation& operation) {
  if (operation.is_like({"ctc_loss"})) {
    return Reason{
        "a target is too long for its input, so no alignment exists",
        "Drop such samples, or downsample the input less. zero_infinity=True skips them."};
  }
  if (!operation.made_nan()) return {};
  const auto& inputs = operation.origin.inputs;
  if (!inputs.empty() && std::ranges::count(inputs.front().shape, 0U) != 0) {
    return Reason{"its input is empty, so it divides 0 by 0",
                  "Skip this term where nothing is selected, or use x.sum() / max(x.numel(), 1)."};
  }
  if (operation.is_like({"nll_loss", "cross_entropy"})) {
    return Reason{"every target is ignored or has no weight, so it divides 0 by 0",
                  "Drop samples whose labels are all ignore_index, as after truncation, or use "
                  "reduction='sum' and divide by max(count, 1)."};
  }
  if (!operation.is({"std", "var", "std_mean", "var_mean"})) return {};
  return Reason{"it has only one value to work on, so it divides 0 by 0",
                "Pass correction=0, or drop a last batch of one with drop_last=True."};
}

std::optional<Reason> from_overflow(const Operation& operation) {
  constexpr double exploded = 1e15;
  const std::string& type = operation.origin.type;
  if (operation.is({"exp", "expm1", "exp2", "cosh", "sinh"})) {
    return Reason{"it overflows " + type,
                  "Subtract the maximum first, or use softmax, logsumexp or softplus, which do so. "
                  "Otherwise clamp its input."};
  }
  const bool has_lowest =
      std::ranges::any_of(operation.origin.inputs, [](const TensorRange& input) {
        return input.least.value_or(0) < -3.3e38 ||
               (input.type == "float16" && input.least == -65504.0);
      });
  if (has_lowest && operation.origin.value == "-inf") {
    return Reason{
        "it takes a mask of the type's lowest value past the end of " + type,
        "Mask with a smaller number such as -1e4, or combine the masks before you apply them."};
  }
  if (operation.largest() >= exploded) {
    return Reason{"it overflows " + type + ", because the values had already grown out of bounds",
                  "Lower the learning rate, normalise the inputs, and clip gradients with "
                  "torch.nn.utils.clip_grad_norm_."};
  }
  // Inside one kernel, two infinities may already have met.
  if (operation.is_half() && (!operation.made_nan() || operation.largest() >= 256)) {
    return Reason{"it overflows float16, which ends at 65504",
                  "Use bfloat16, or do this step in float32, with x.float() and autocast off.\n"
                  "If the values grow from step to step, lower the learning rate."};
  }
  return {};
}

/// JAX's check gives the operation, and no ranges.
Reason from_name_alone(const Operation& operation) {
  if (operation.is({"convert_element_type", "device_put"})) {
    return {"the input data already holds NaN, or overflows an 8-bit type",
            "Find the rows with numpy.isfinite(x) where the data is loaded. Drop them, or fill "
            "them in with numpy.nan_to_num.\n"
            "Before a cast to float8, scale the values into its range."};
  }
  if (operation.is({"scan", "while", "cond"})) {
    return {.fix =
                "The operation is in the function that this line calls. To get its line, run this "
                "command again with JAX_DISABLE_JIT=1."};
  }
  if (operation.origin.phase == "backward") {
    return {.fix =
                "Look in this line for sqrt, a norm, a power or a log at 0, whose gradient is "
                "infinite. Keep its input away from 0, as in jnp.sqrt(x + 1e-8); a jnp.where after "
                "it does not help."};
  }
  if (operation.is({"log", "log1p", "sqrt", "rsqrt", "pow"})) {
    return {"it met a negative number",
            "Find why its input is negative, or bound it: jnp.maximum(x, 1e-12)."};
  }
  return {.fix =
              "Print this line's inputs with jax.debug.print. Look for 0 / 0, and for an infinity "
              "from an overflow or a mask, as in 0 * inf or inf - inf."};
}

}  // namespace

Reason reason_for(const NonFiniteOrigin& origin) {
  const Operation operation(origin);
  if (origin.framework == "JAX") return from_name_alone(operation);
  for (const auto find : {from_optimizer_step, from_mask, from_gradient, from_domain, from_division,
                          from_counting, from_overflow}) {
    if (auto reason = find(operation)) return std::move(*reason);
  }
  return {.fix =
              "Check this line's inputs against the operation's domain. A kernel from outside "
              "PyTorch may also have changed one of them unseen."};
}

}  // namespace gpudoctor::diagnosis
