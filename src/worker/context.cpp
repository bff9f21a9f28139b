#include "worker/context.hpp"

#include <fmt/format.h>

namespace gpudoctor::worker {

CudaError::CudaError(const std::string& call, CUresult code, const std::string& name)
    : std::runtime_error(fmt::format("{} failed with {} ({})", call, name, static_cast<int>(code))),
      failure_{.call = call, .code = static_cast<int>(code), .name = name} {}

CUdevice CudaCalls::handle() const {
  CUdevice found = 0;
  require(api.device, &found, device.value());
  return found;
}

int CudaCalls::attribute(CUdevice_attribute which) const {
  int value = 0;
  return attempt(api.device_attribute, &value, which, handle()) == CUDA_SUCCESS ? value : 0;
}

std::string CudaCalls::uuid() const {
  CUuuid id{};
  require(api.device_uuid, &id, handle());
  std::string text = "GPU";
  int position = 0;
  for (const char byte : id.bytes) {
    const bool starts_group =
        position == 0 || (position >= 4 && position <= 10 && position % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(byte));
    ++position;
  }
  return text;
}

std::uint64_t CudaCalls::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  require(api.memory_info, &free, &total);
  return free;
}

Context::Context(const CudaCalls& cuda) : cuda_(cuda) {
  cuda.require(cuda.api.create_context, &handle_, 0U, cuda.handle());
}

// NOLINTNEXTLINE(bugprone-exception-escape): it throws only when out of memory, which is fatal
Context::~Context() { cuda_.attempt(cuda_.api.destroy_context, handle_); }

}  // namespace gpudoctor::worker
