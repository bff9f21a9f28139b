#include "single_kernel/signature.hpp"
#include "target.hpp"

void gpudoctor::fuzz::read_bytes(std::string_view bytes) {
  single_kernel::kernels_in_ptx(bytes);
  single_kernel::choose_kernel(single_kernel::kernels_in_source(bytes), "");
}
