#include "supervisor/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "channel/progress.hpp"
#include "model/units.hpp"

namespace gpudoctor::supervisor {
namespace {

struct Sentences : std::vector<std::string> {
  void add_if(bool condition, std::string sentence) {
    if (condition) push_back(std::move(sentence));
  }
};

bool lost(const channel::Channel& channel, channel::Loss loss) {
  return (channel.losses & loss) != 0;
}

/// By values that the recorder never writes, in a table large enough to be hit.
bool is_damaged(const channel::Channel& channel) {
  return std::ranges::any_of(channel.streams, [](const channel::Stream& stream) {
    return stream.context > channel::max_contexts || stream.kind > channel::Stream::legacy;
  });
}

bool has_busy_stream(const channel::Channel& channel) {
  const std::uint32_t slots = std::min(channel.stream_slots.load(), channel::max_streams);
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    if (channel::is_busy(channel, slot)) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> gaps_in(const channel::Channel& channel) {
  Sentences gaps;
  gaps.add_if(is_damaged(channel),
              "The program overwrote the recorder's memory, so any of this may be wrong; look for "
              "a wild pointer in its host code.");
  gaps.add_if(lost(channel, channel::lost_markers),
              "The driver lacks or refused the recorder's progress markers, so it could not follow "
              "every kernel.");
  gaps.add_if(lost(channel, channel::lost_streams),
              fmt::format("More than {} streams were busy at once; the rest were not followed.",
                          channel::max_streams));
  gaps.add_if(lost(channel, channel::lost_contexts),
              fmt::format("More than {} contexts were alive; the rest were not followed.",
                          channel::max_contexts));
  gaps.add_if(lost(channel, channel::lost_allocations) || channel.usage.dropped != 0,
              "There were more live buffers or allocation sites than the recorder keeps; the rest "
              "are missing.");
  gaps.add_if(
      lost(channel, channel::lost_suspects) || channel.suspects.dropped != 0,
      "More launches were in flight than the recorder keeps; the list of suspects is incomplete.");
  gaps.add_if(
      lost(channel, channel::lost_padding_checks),
      "Some launches were not checked for small overruns, so a later one may be named instead.");
  gaps.add_if(channel.failures.dropped != 0,
              "There were more distinct errors than the recorder keeps; later ones are missing.");
  gaps.add_if(
      channel.kernels.dropped + channel.names.dropped + channel.stacks.dropped +
              channel.modules.dropped !=
          0,
      "There were more kernels or call sites than the recorder keeps; later ones have no name.");
  return gaps;
}

std::string padding_caveat(std::uint64_t alignment) {
  return fmt::format(
      "Where a buffer's size is no multiple of {0}, a read less than {0} bytes past its "
      "end is not seen; `watch --guard --guard-align 4` sees more.",
      alignment);
}

std::vector<std::string> caveats_of(const channel::Channel& channel, const Process& process,
                                    bool ended) {
  Sentences caveats;
  // _exit, exec and signals give the recorder no last look.
  const bool cut_short = ended && process.suspects.empty() && has_busy_stream(channel);
  caveats.add_if(cut_short || lost(channel, channel::unfinished_at_exit),
                 "The program ended before its last kernels were seen to finish, so a fault in "
                 "them was not seen.");
  if (!process.guard) return caveats;
  const GuardCoverage& guard = *process.guard;
  caveats.add_if(
      lost(channel, channel::guard_broke_ipc),
      "cuIpcGetMemHandle failed because of --guard: guarded buffers cannot be shared that way.");
  caveats.add_if(guard.over_budget > 0, fmt::format("Left unguarded, for lack of memory: {}.",
                                                    counted(guard.over_budget, "buffer")));
  caveats.add_if(guard.other_kinds > 0,
                 fmt::format("Left unguarded, being managed, stream-ordered or mapped: {}.",
                             counted(guard.other_kinds, "buffer")));
  caveats.add_if(guard.with_padding > 0, padding_caveat(guard.alignment));
  const bool pooled = std::ranges::any_of(process.memory.sites, [](const SiteUsage& usage) {
    return !usage.is_context() && !usage.site.pool.empty();
  });
  caveats.add_if(pooled,
                 "A framework's pool hides overruns inside its blocks; for PyTorch, "
                 "PYTORCH_NO_CUDA_MEMORY_CACHING=1 turns it off.");
  return caveats;
}

}  // namespace gpudoctor::supervisor
