#pragma once

#include <string>

#include "model/evidence.hpp"
#include "model/finding.hpp"

// The wording of evidence that several rules show.

namespace gpudoctor::diagnosis {

inline constexpr const char* ruled_out = "ruled out";

Clue clue(const Failure& failure);
Clue clue(const Event& event);
Clue clue(const Launch& launch);

/// "blur.cu:41 in main", or as much of it as is known.
std::string describe(const Site& site);
/// "blur(float*, int), 4 blocks of 256 threads, from blur.cu:41 in main"
std::string describe(const Launch& launch);
/// "argument 2, 'x' (4 KiB, allocated at blur.cu:30 in main)"
std::string describe(const BufferArgument& buffer, const Observations& observations);
/// "rank 2", "process 4711"
std::string describe(const ProcessId& id);

/// A kernel's name without its parameters, to stand in a sentence.
std::string short_name(const Launch& launch);

/// The number of blocks or threads, saturating.
std::uint64_t volume(const Dim3& shape);

}  // namespace gpudoctor::diagnosis
