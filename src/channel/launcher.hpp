#pragma once

#include <array>
#include <cstdlib>

namespace gpudoctor::channel {

/// This process's position in a job of several processes. -1 means unknown.
struct Place {
  int rank = -1;
  int rank_on_host = -1;
  int job_size = -1;
};

/// Reads the variables of torchrun, Open MPI, PMIx, MPICH and Slurm. The innermost launcher wins.
inline Place place_in_job() {
  // SLURM_NTASKS is not used, because Slurm also sets it for a batch script, which runs only once.
  constexpr std::array<std::array<const char*, 3>, 5> launchers{
      {{"RANK", "LOCAL_RANK", "WORLD_SIZE"},
       {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMIX_RANK", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
       {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"}}};
  const auto number_in = [](const char* variable) {
    const char* text = std::getenv(variable);
    const bool is_number = text != nullptr && *text >= '0' && *text <= '9';
    return is_number ? static_cast<int>(std::strtol(text, nullptr, 10)) : -1;
  };
  for (const auto& [rank, on_host, job_size] : launchers) {
    if (number_in(rank) >= 0) return {number_in(rank), number_in(on_host), number_in(job_size)};
  }
  return {};
}

}  // namespace gpudoctor::channel
