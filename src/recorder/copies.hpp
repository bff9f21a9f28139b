#pragma once

#include "recorder/call.hpp"

// Hooks for copies and fills. When one is refused, they find out what lies at its two ends.

namespace gpudoctor::recorder {

channel::Copy linear_copy(std::uint64_t to, channel::Side to_side, std::uint64_t from,
                          channel::Side from_side, std::uint64_t bytes);
/// Has no rows if an end is a CUDA array.
channel::Copy pitched_copy(const CUDA_MEMCPY2D* copy);
/// The same, and also if it leaves out part of each slice, because its rows are then not evenly
/// spaced.
channel::Copy volume_copy(const CUDA_MEMCPY3D* copy);
channel::Copy fill_of(CUdeviceptr to, std::size_t pitch, std::uint32_t value_bytes,
                      std::size_t count, std::size_t rows);

// The hooks of a blocking call, and of one that takes a stream.
CUresult make_copy(Call& call, const channel::Copy& copy);
CUresult make_copy(Call& call, const channel::Copy& copy, CUstream stream);
// The same, for copies whose sizes we read only to explain a refusal.
CUresult copy_untimed(Call& call, const channel::Copy& copy);
CUresult copy_untimed(Call& call, const channel::Copy& copy, CUstream stream);

/// The hook for the calls that look up a __device__ or __constant__ variable in either.
CUresult get_global(Call& call, CUmodule module, CUlibrary library, const char* name);

/// The copy that a function of the runtime was asked for, as far as its arguments say.
channel::Copy runtime_copy(const RunningLibraryCall& running);

/// Fills in the regions and buffers of both ends.
channel::Copy resolve_ends(channel::Copy copy);

}  // namespace gpudoctor::recorder
