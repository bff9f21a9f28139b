#include "model/text.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace gpudoctor {
namespace {

TEST(Text, ControlCharactersAndInvalidBytesAreNotPrintable) {
  EXPECT_EQ(printable("a\x1b[2Jb\xc2\x9b"
                      "c\x9b"
                      "é"),
            "a [2Jb c\xef\xbf\xbdé");
}

TEST(Text, AShellWordStaysText) {
  EXPECT_EQ(shell_word("./app"), "./app");
  EXPECT_EQ(shell_word("it's $(x)"), R"('it'\''s $(x)')");
}

TEST(Text, BareNameDropsScopeTemplateAndParameters) {
  EXPECT_EQ(bare_name("void a::(anonymous namespace)::blur<b::c<int> >(float (*)(int))"), "blur");
  EXPECT_EQ(bare_name("blur"), "blur");
  EXPECT_EQ(bare_name("a::Tensor::sum(int) const &"), "sum");
  EXPECT_EQ(bare_name("a::Fill<float>::operator()(int) const"), "Fill");
  EXPECT_EQ(bare_name("a::run(int)::{lambda(int)#2}::operator()(int) const"), "run");
  EXPECT_EQ(bare_name("bool a::operator<(A const&, A const&)"), "operator<");
  EXPECT_EQ(bare_name("a::run(int) [clone .cold]"), "run");
  EXPECT_EQ(bare_name("<module>"), "<module>");
}

TEST(Text, TheNearestNameIsOffered) {
  const std::vector<std::string> known{"context-leak", "grid-overflow", "sgemm-alloc"};
  EXPECT_EQ(unknown_name_message("scenario", "contxt_leak", known),
            "unknown scenario 'contxt_leak'; did you mean 'context-leak'?");
  EXPECT_EQ(unknown_name_message("scenario", "grid", known),
            "unknown scenario 'grid'; did you mean 'grid-overflow'?");
}

}  // namespace
}  // namespace gpudoctor
