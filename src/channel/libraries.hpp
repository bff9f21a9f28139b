#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace gpudoctor::channel {

struct Library {
  std::string_view part_of_path;
  std::string_view name;
};

/// An entry without a name is part of CUDA itself, and launches no kernels of its own.
inline constexpr auto nvidia_libraries = std::to_array<Library>({{"/libcuda.so", ""},
                                                                 {"/libcudart", ""},
                                                                 {"/libcupti", ""},
                                                                 {"/libcublas", "cuBLAS"},
                                                                 {"/libcudnn", "cuDNN"},
                                                                 {"/libcufft", "cuFFT"},
                                                                 {"/libcufile", "cuFile"},
                                                                 {"/libcurand", "cuRAND"},
                                                                 {"/libcusolver", "cuSOLVER"},
                                                                 {"/libcusparse", "cuSPARSE"},
                                                                 {"/libcutensor", "cuTENSOR"},
                                                                 {"/libnccl", "NCCL"},
                                                                 {"/libnpp", "NPP"},
                                                                 {"/libnvinfer", "TensorRT"},
                                                                 {"/libnvshmem", "NVSHMEM"}});

inline const Library* library_at(std::span<const Library> libraries, std::string_view path) {
  const auto found = std::ranges::find_if(libraries, [&](const Library& library) {
    return path.find(library.part_of_path) != std::string_view::npos;
  });
  return found == libraries.end() ? nullptr : &*found;
}

}  // namespace gpudoctor::channel
