#include "single_kernel/signature.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "model/text.hpp"
#include "model/usage_error.hpp"
#include "single_kernel/tokens.hpp"

namespace gpudoctor::single_kernel {
namespace {

using Tokens = std::span<const Token>;

bool is_one_of(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, token.text) != texts.end();
}

/// Splits the bracketed list at the start of `rest` into its items, and advances `rest` past it.
std::vector<Tokens> take_list(Tokens& rest) {
  std::vector<Tokens> items;
  std::size_t start = 1;
  std::size_t at = 1;
  for (int parentheses = 0, angles = 0; at < rest.size() && parentheses >= 0; ++at) {
    const std::string_view text = rest[at].text;
    parentheses += text == "(" ? 1 : text == ")" ? -1 : 0;
    angles += text == "<" ? 1 : text == ">" ? -1 : 0;
    if (parentheses >= 0 && (text != "," || parentheses > 0 || angles > 0)) continue;
    if (at > start) items.push_back(rest.subspan(start, at - start));
    start = at + 1;
  }
  rest = rest.subspan(at);
  return items;
}

Parameter declared_parameter(Tokens tokens, bool named) {
  Parameter parameter;
  std::vector<std::string_view> words;
  int pointers = 0;
  for (const Token& token : tokens) {
    if (token.text == "=") break;
    if (is_one_of(token, {"*", "["})) ++pointers;
    if (token.text == "[") break;
    if (token.text == "const" && pointers == 0) parameter.is_const = true;
    if (is_word(token) && !is_one_of(token, {"const", "volatile", "__restrict__", "__restrict",
                                             "__grid_constant__", "std"}))
      words.push_back(token.text);
  }
  if (named && words.size() > 1 && element_named(words.back()) == nullptr) {
    parameter.name = words.back();
    words.pop_back();
  }
  const std::string base = fmt::format("{}", fmt::join(words, " "));
  parameter.type = (parameter.is_const ? "const " : "") + base + std::string(pointers, '*');
  parameter.kind = pointers > 0 ? Parameter::pointer : Parameter::scalar;
  if (pointers < 2) parameter.element = element_named(base);
  return parameter;
}

std::vector<Parameter> declared_parameters(Tokens& rest, bool named) {
  std::vector<Parameter> all;
  for (const Tokens item : take_list(rest)) all.push_back(declared_parameter(item, named));
  if (all.size() == 1 && all.front().type == "void") all.clear();
  return all;
}

/// Parses ".param .u64 .ptr .align 8 name", or ".param .align 8 .b8 name[16]" for a struct.
Parameter ptx_parameter(Tokens tokens) {
  Parameter parameter{.type = "a struct", .sign_is_known = false};
  if (tokens.back().text == "]") return parameter;
  parameter.name = tokens.back().text;
  for (const Token& token : tokens.first(tokens.size() - 1)) {
    const char kind = token.text.front();
    const Element* element =
        element_named((kind == 'f' ? "float" : "int") + std::string(token.text.substr(1)));
    if (element == nullptr || std::string_view("fusb").find(kind) == std::string::npos) continue;
    parameter.type = "." + std::string(token.text);
    parameter.element = element;
    if (element->name == "int64") parameter.kind = Parameter::either;
  }
  return parameter;
}

Signature from_symbol(const std::string& symbol) {
  const std::string name = demangle(symbol);
  if (name == symbol) return {name, symbol};
  return {name, symbol, {}, parameters_in(name)};
}

/// Returns whether each template parameter is a type: "<class T, int N>" gives true and false.
std::vector<bool> template_parameters(Tokens list) {
  std::vector<bool> takes_type;
  for (std::size_t at = 0; at + 1 < list.size() && !is_one_of(list[at], {">", "{", "template"});
       ++at) {
    if (is_one_of(list[at], {"<", ","}))
      takes_type.push_back(is_one_of(list[at + 1], {"class", "typename"}));
  }
  return takes_type;
}

/// Reads from after __global__ to the end of the parameters.
std::optional<Signature> take_kernel(Tokens& rest, const std::string& scope) {
  while (rest.size() > 1 && !is_one_of(rest[0], {";", "{"})) {
    const Token name = rest[0];
    rest = rest.subspan(1);
    if (rest[0].text != "(") continue;
    auto parameters = declared_parameters(rest, true);
    const bool attribute = name.text.starts_with("__") && name.text.ends_with("__");
    if (!attribute && is_word(name))
      return Signature{scope + std::string(name.text), "", name.line, std::move(parameters)};
  }
  return {};
}

}  // namespace

std::vector<Signature> kernels_in_source(std::string_view source) {
  const std::vector<Token> all = tokens_of(source);
  std::vector<Signature> kernels;
  std::string scope;
  std::vector<std::size_t> outer_lengths;
  std::string opening;
  std::vector<bool> takes_type;
  for (Tokens rest = all; !rest.empty();) {
    const std::string_view text = rest[0].text;
    rest = rest.subspan(1);
    if (text == "namespace") {
      for (; !rest.empty() && !is_one_of(rest[0], {"{", ";"}); rest = rest.subspan(1))
        opening += rest[0].text;
    } else if (text == "template") {
      takes_type = template_parameters(rest);
    } else if (text == "{") {
      takes_type.clear();
      outer_lengths.push_back(scope.size());
      if (!opening.empty()) scope += std::exchange(opening, "") + "::";
    } else if (text == "}" && !outer_lengths.empty()) {
      scope.resize(outer_lengths.back());
      outer_lengths.pop_back();
    } else if (text == ";") {
      opening.clear();
      takes_type.clear();
    } else if (auto kernel = text == "__global__" ? take_kernel(rest, scope) : std::nullopt) {
      kernel->template_takes_type = takes_type;
      if (!rest.empty() && rest[0].text != ";") kernels.push_back(std::move(*kernel));
    }
  }
  return kernels;
}

std::vector<Signature> kernels_in_ptx(std::string_view ptx) {
  const std::vector<Token> all = tokens_of(ptx);
  std::vector<Signature> kernels;
  for (Tokens rest = all; rest.size() > 3;) {
    const bool is_entry = rest[0].text == "." && rest[1].text == "entry";
    rest = rest.subspan(is_entry ? 2 : 1);
    if (!is_entry) continue;
    Signature& kernel = kernels.emplace_back(from_symbol(std::string(rest[0].text)));
    kernel.line = rest[0].line;
    rest = rest.subspan(1);
    if (kernel.parameters) continue;
    kernel.parameters.emplace();
    if (rest[0].text != "(") continue;
    for (const Tokens item : take_list(rest)) kernel.parameters->push_back(ptx_parameter(item));
  }
  return kernels;
}

std::vector<Signature> kernels_in_cubin(std::string image) {
  constexpr unsigned entry_flag = 0x10;
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  GElf_Ehdr header{};
  if (gelf_getehdr(elf.get(), &header) == nullptr || header.e_machine != EM_CUDA)
    throw UsageError("it is no cubin; make one with nvcc -cubin");
  std::vector<Signature> kernels;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr table{};
    if (gelf_getshdr(section, &table) == nullptr || table.sh_type != SHT_SYMTAB) continue;
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf.get(), table.sh_link, symbol.st_name);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
          (symbol.st_other & entry_flag) != 0)
        kernels.push_back(from_symbol(name));
    }
  }
  return kernels;
}

std::vector<Parameter> parameters_in(std::string_view demangled) {
  const std::vector<Token> all = tokens_of(demangled);
  std::vector<Parameter> last;
  for (Tokens rest = all; !rest.empty();) {
    if (rest[0].text == "(") {
      last = declared_parameters(rest, false);
    } else {
      rest = rest.subspan(1);
    }
  }
  return last;
}

const Signature& choose_kernel(const std::vector<Signature>& kernels, const std::string& name) {
  if (kernels.empty()) throw UsageError("it holds no kernel");
  std::vector<std::string> names;
  std::vector<const Signature*> matches;
  for (const Signature& kernel : kernels) {
    if (!name.empty() && (name == kernel.symbol || name == kernel.name)) return kernel;
    if (name.empty() || bare_name(name) == bare_name(kernel.name)) matches.push_back(&kernel);
    names.emplace_back(bare_name(kernel.name));
  }
  if (matches.empty()) throw UsageError(unknown_name_message("kernel", name, names));
  if (matches.size() == 1) return *matches.front();
  names.clear();
  for (const Signature* match : matches) names.push_back(match->name);
  throw UsageError(printable(fmt::format("name one of its kernels: {}", fmt::join(names, "; "))));
}

}  // namespace gpudoctor::single_kernel
