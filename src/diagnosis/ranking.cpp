#include "diagnosis/ranking.hpp"

#include <algorithm>
#include <array>

#include "diagnosis/effects.hpp"

namespace gpudoctor::diagnosis {
namespace {

using enum Category;

/// A set of categories.
struct Categories {
  constexpr Categories(Category one) : bits(1U << static_cast<unsigned>(one)) {}
  constexpr Categories(std::initializer_list<Categories> parts) {
    for (const Categories part : parts) bits |= part.bits;
  }
  [[nodiscard]] constexpr bool has(Category one) const {
    return (bits & Categories(one).bits) != 0;
  }

  unsigned bits = 0;
};

constexpr Categories all_but(Categories left_out) {
  left_out.bits = ~left_out.bits;
  return left_out;
}

constexpr Categories any = all_but({});
constexpr Categories gpu_failures{hardware, driver, recovery};
constexpr Categories kernel_faults{kernel_fault, bad_access};
constexpr Categories symptoms{waiting, unexplained};
/// Nothing that a program does can cause these.
constexpr Categories outside_program{gpu_failures, host};

/// How far from the root its effect may be.
enum class Reach { kernel, process, other_process, other_rank, machine, job };

/// What else must hold of the root and its effect.
enum class If {
  always,
  root_not_later,
  effect_unconfirmed,
  effect_ambiguous,
  effect_only_printed,  ///< the program's own words for the error that the recorder saw
  // In the rest both come from a log. A log is often pasted together from a program's output,
  // dmesg and other tools, so the order of its lines does not count.
  in_log,
  root_stated_in_log,
  effect_ambiguous_in_log,
  effect_names_no_other_kernel_in_log,
};

struct Explains {
  Categories root;
  Categories effect;
  Reach reach;
  If condition;
};

// An error explains a finding that sorts behind it if any row allows that.
// clang-format off
constexpr auto table = std::to_array<Explains>({
    {any, symptoms, Reach::job, If::always},
    {any, killed, Reach::other_process, If::always},
    {any, hang, Reach::other_process, If::effect_unconfirmed},
    {any, any, Reach::job, If::effect_only_printed},
    {hang, slow_kernel, Reach::kernel, If::always},
    {{hardware, driver}, recovery, Reach::machine, If::always},
    {gpu_failures, {kernel_fault, hang}, Reach::machine, If::root_not_later},
    {gpu_failures, start_up, Reach::machine, If::effect_ambiguous},
    // A rank that dies takes its memory, and its part of each collective, from its peers.
    {all_but({refused_launch, results}), {kernel_fault, context}, Reach::other_rank, If::root_not_later},

    {{hardware, environment, no_driver}, all_but(outside_program), Reach::job, If::root_stated_in_log},
    {{driver, recovery}, {no_driver, start_up, context, hang}, Reach::job, If::in_log},
    {any, all_but(outside_program), Reach::job, If::effect_ambiguous_in_log},
    {any, {kernel_fault, killed}, Reach::job, If::in_log},
    {any, bad_access, Reach::job, If::effect_names_no_other_kernel_in_log},
    {kernel_faults, all_but({outside_program, bad_access}), Reach::process, If::in_log},
    {memory, memory, Reach::job, If::in_log},
});
// clang-format on

std::optional<int> rank_of(const Candidate& candidate) {
  return candidate.finding.process ? candidate.finding.process->rank : std::nullopt;
}

bool is_within(Reach reach, const Candidate& root, const Candidate& effect) {
  const auto& [first, second] = std::tie(root.finding.process, effect.finding.process);
  const bool other_rank = rank_of(root) && rank_of(effect) && rank_of(root) != rank_of(effect);
  switch (reach) {
    case Reach::kernel:
      return root.finding.kernel == effect.finding.kernel;
    case Reach::process:  // a line that names no rank may be any rank's
      return !other_rank;
    case Reach::other_process:
      return first != second;
    case Reach::other_rank:
      return other_rank;
    case Reach::machine:
      return root.run == effect.run ||
             (first && second && !first->host.empty() && first->host == second->host);
    case Reach::job:
      break;
  }
  return true;
}

bool names_another_kernel(const Candidate& first, const Candidate& other) {
  return first.finding.process == other.finding.process && !first.finding.kernel.empty() &&
         !other.finding.kernel.empty() && first.finding.kernel != other.finding.kernel;
}

bool holds(If condition, const Candidate& root, const Candidate& effect) {
  const bool in_log = root.from_log && effect.from_log;
  switch (condition) {
    case If::root_not_later:
      return !effect.time.is_known_before(root.time);
    case If::effect_unconfirmed:
      return effect.finding.confidence != Confidence::confirmed;
    case If::effect_ambiguous:
      return effect.ambiguous;
    case If::effect_only_printed:
      return effect.inferred && !root.inferred && !root.from_log;
    case If::in_log:
      return in_log;
    case If::root_stated_in_log:
      return in_log && !root.ambiguous;
    case If::effect_ambiguous_in_log:
      return in_log && effect.ambiguous;
    case If::effect_names_no_other_kernel_in_log:
      return in_log && !names_another_kernel(root, effect);
    case If::always:
      break;
  }
  return true;
}

/// Among findings of one severity, a lower tier comes first. Within a tier, time decides.
int tier_of(const Candidate& candidate) {
  constexpr std::array leading{hardware, driver, recovery, environment, no_driver};
  constexpr int ordinary = leading.size();
  if (symptoms.has(candidate.category)) return ordinary + (candidate.ambiguous ? 3 : 2);
  if (candidate.from_log && candidate.ambiguous) return ordinary + 1;
  // The recorder knows what really came first.
  const bool timed = candidate.time.clock == Clock::wall ||
                     !(candidate.from_log || gpu_failures.has(candidate.category));
  return timed ? ordinary
               : static_cast<int>(std::ranges::find(leading, candidate.category) - leading.begin());
}

/// A log often names the kernel in only some of the lines about one error.
bool is_retold_in_log(const Candidate& root, const Candidate& other) {
  return root.from_log && other.from_log && root.cause == other.cause &&
         root.subject == other.subject && !names_another_kernel(root, other);
}

}  // namespace

bool is_repeat(const Candidate& first, const Candidate& other) {
  return first.cause == other.cause && first.subject == other.subject &&
         first.finding.kernel == other.finding.kernel;
}

bool explains(const Candidate& root, const Candidate& effect) {
  if (root.finding.severity != Severity::error) return false;
  if (is_retold_in_log(root, effect)) return true;
  if (gpu_failures.has(root.category) && effect.proven) return false;
  // A shortage that the program survived before its fault is worth a note of its own.
  if (kernel_faults.has(root.category) && effect.category == memory &&
      effect.finding.severity == Severity::note && effect.time.is_known_before(root.time))
    return false;
  return std::ranges::any_of(table, [&](const Explains& row) {
    return row.root.has(root.category) && row.effect.has(effect.category) &&
           is_within(row.reach, root, effect) && holds(row.condition, root, effect);
  });
}

std::vector<Candidate> rank(std::vector<Candidate> candidates) {
  std::ranges::stable_sort(candidates, {}, [](const Candidate& each) {
    return std::tuple(-static_cast<int>(each.finding.severity), tier_of(each),
                      each.time.sort_key());
  });
  std::vector<Root> roots;
  for (Candidate& candidate : candidates) {
    const auto root = std::ranges::find_if(roots, [&](const Root& earlier) {
      return is_repeat(earlier.candidate(), candidate) || explains(earlier.candidate(), candidate);
    });
    if (root == roots.end()) {
      roots.emplace_back(std::move(candidate));
    } else {
      root->fold(candidate, {.as_telling = tier_of(candidate) <= tier_of(root->candidate()),
                             .symptom = symptoms.has(candidate.category)});
    }
  }
  std::vector<Candidate> ranked;
  for (Root& root : roots) {
    Candidate finished = std::move(root).finish();
    auto alternatives = std::move(finished.alternatives);
    const bool failed = finished.finding.severity == Severity::error;
    ranked.push_back(std::move(finished));
    if (failed) std::ranges::move(alternatives, std::back_inserter(ranked));
  }
  return ranked;
}

}  // namespace gpudoctor::diagnosis
