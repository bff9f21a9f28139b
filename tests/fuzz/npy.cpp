#include "single_kernel/npy.hpp"

#include "target.hpp"

void gpudoctor::fuzz::read_bytes(std::string_view bytes) {
  const single_kernel::NpyLayout layout = single_kernel::parse_npy(bytes);
  require(layout.data_offset <= bytes.size() &&
              layout.count <= (bytes.size() - layout.data_offset) / layout.element->bytes,
          "its elements lie within the file");
}
