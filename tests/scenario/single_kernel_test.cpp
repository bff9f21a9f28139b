#include <gmock/gmock.h>

#include <cmath>

#include "model/usage_error.hpp"
#include "npy_text.hpp"
#include "single_kernel/npy.hpp"
#include "single_kernel/signature.hpp"

namespace gpudoctor::single_kernel {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<std::string> described(const Signature& kernel) {
  std::vector<std::string> all;
  for (const Parameter& parameter : *kernel.parameters) {
    all.push_back(parameter.type + "|" + parameter.name + "|" +
                  std::string(parameter.element != nullptr ? parameter.element->name : ""));
  }
  return all;
}

TEST(Element, SixteenBitFloatsKeepEveryValueAndRoundToEven) {
  for (const char* name : {"float16", "bfloat16"}) {
    const Element& half = *element_named(name);
    for (unsigned bits = 0; bits <= 0xffff; ++bits) {
      const Number value = half.load(&bits);
      unsigned stored = 0;
      half.store(&stored, value);
      ASSERT_TRUE(std::isnan(value) ? std::isnan(half.load(&stored)) : stored == bits) << bits;
    }
  }
  EXPECT_EQ(element_named("float16")->rounded(2049), 2048);
  EXPECT_EQ(element_named("float16")->rounded(65504), 65504);
  EXPECT_TRUE(std::isinf(element_named("float16")->rounded(65520)));
  EXPECT_EQ(element_named("bfloat16")->rounded(259), 260);
}

TEST(Signature, IsReadFromSourceAsPeopleWriteIt) {
  const auto kernels = kernels_in_source(R"(
#define NOT_ONE __global__ void hidden()
// __global__ void old(int);
namespace image {
__global__ void blur(const float*, int);
extern "C" __global__ void __launch_bounds__(256, 2)
blur(const float* __restrict__ in /* , */, unsigned char out[], std::size_t n = 3) {}
}
template <class T> __global__ void bare(void) {})");
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(kernels[0].name, "image::blur");
  EXPECT_EQ(kernels[0].line, 7);
  EXPECT_THAT(described(kernels[0]), ElementsAre("const float*|in|float32",
                                                 "unsigned char*|out|uint8", "size_t|n|uint64"));
  EXPECT_EQ(kernels[1].name, "bare");
  EXPECT_THAT(described(kernels[1]), ElementsAre());
  EXPECT_THAT([&] { choose_kernel(kernels, "blurr"); },
              ThrowsMessage<UsageError>(HasSubstr("did you mean 'blur'")));
  EXPECT_THAT([&] { choose_kernel(kernels, ""); },
              ThrowsMessage<UsageError>(HasSubstr("name one")));
}

TEST(Signature, IsReadFromPtx) {
  const auto kernels = kernels_in_ptx(R"(.visible .entry plain(
  .param .u64 .ptr .align 1 p0, .param .f32 p1, .param .align 8 .b8 p2[16]) { ret; }
.entry _Z5scalePKdj(.param .u64 a, .param .u32 b) { ret; })");
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_THAT(described(kernels[0]), ElementsAre(".u64|p0|int64", ".f32|p1|float32", "a struct||"));
  EXPECT_THAT(described(choose_kernel(kernels, "scale")),
              ElementsAre("const double*||float64", "unsigned int||uint32"));
}

TEST(Npy, IsReadFlat) {
  const NpyLayout layout = parse_npy(testing::npy_text("<f4", "(2, 3)", 24));
  EXPECT_EQ(layout.element->name, "float32");
  EXPECT_EQ(layout.count, 6);
  EXPECT_EQ(parse_npy(testing::npy_text("|u1", "()", 1)).count, 1);
  EXPECT_EQ(parse_npy(testing::npy_text("<i8", "(3, 1)", 24, "True")).count, 3);
}

TEST(Npy, SaysWhyItCannotBeUsed) {
  const auto refuses = [](const std::string& file, const char* words) {
    EXPECT_THAT([&] { parse_npy(file); }, ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  refuses(testing::npy_text("<f4", "(2, 3)", 23), "cut short: 5 of 6");
  refuses(testing::npy_text("<f4", "(2, 3)", 24, "True"), "Fortran order");
  refuses(testing::npy_text(">f4", "(1,)", 4), "little-endian");
  refuses(testing::npy_text("|O", "(1,)", 8), "no plain");
  refuses(testing::npy_text("<f4", "(4294967296, 4294967296)", 0), "overflows");
  refuses("PK\3\4", ".npz");
}

}  // namespace
}  // namespace gpudoctor::single_kernel
