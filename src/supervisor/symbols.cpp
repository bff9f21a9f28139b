#include "supervisor/symbols.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstring>
#include <filesystem>

#include "model/text.hpp"

namespace gpudoctor::supervisor {
namespace {

// The standard search would also ask a debuginfod server.
constexpr Dwfl_Callbacks local_files_only{.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = dwfl_build_id_find_debuginfo,
                                          .section_address = dwfl_offline_section_address};

std::shared_ptr<Dwfl> open_module(const std::string& path) {
  std::shared_ptr<Dwfl> session(dwfl_begin(&local_files_only), dwfl_end);
  // The path comes from the program; opening a pipe would block.
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
  }
  dwfl_report_end(session.get(), nullptr, nullptr);
  return session;
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

std::string symbol_at(Dwfl_Module* module, Dwarf_Addr address) {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return "";
  // The compiler's copies of a function end in ".cold" or ".isra.0".
  return demangle(std::string(name, std::strcspn(name, ".")));
}

/// Searches every unit, because not every compiler writes the address index.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
  Dwarf_Die die{};
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (dwarf_haspc(&die, address) == 1) return die;
  }
  return {};
}

/// Adds the scopes that contain the address, innermost first. dwarf_getscopes would miss a lambda,
/// because its scope is nested in a function whose address range does not contain it.
bool find_scopes(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& scopes,
                 int depth = 0) {
  constexpr int deepest = 256;
  Dwarf_Die child{};
  if (depth == deepest || dwarf_child(&parent, &child) != 0) return false;
  do {
    const bool holds_it = dwarf_haspc(&child, address) == 1;
    const bool found_inside = find_scopes(child, address, scopes, depth + 1);
    if (holds_it) scopes.push_back(child);
    if (holds_it || found_inside) return true;
  } while (dwarf_siblingof(&child, &child) == 0);
  return false;
}

SourceFrame caller_of(Dwarf_Die& unit, Dwarf_Die& inlined) {
  const auto number = [&](unsigned name) {
    Dwarf_Attribute attribute{};
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&inlined, name, &attribute), &value);
    return value;
  };
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return {.file = text_or_empty(dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr)),
          .line = static_cast<int>(number(DW_AT_call_line))};
}

std::vector<SourceFrame> read_frames(Dwfl* session, Dwarf_Addr address) {
  std::vector<SourceFrame> frames(1);
  Dwfl_Module* module = dwfl_addrmodule(session, address);
  if (module == nullptr) return frames;
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(module, &bias);
  if (auto unit = dwarf != nullptr ? unit_at(dwarf, address - bias) : std::nullopt) {
    Dwarf_Line* row = dwarf_getsrc_die(&*unit, address - bias);
    if (int line = 0; row != nullptr && dwarf_lineno(row, &line) == 0) {
      frames.back() = {.file = text_or_empty(dwarf_linesrc(row, nullptr, nullptr)), .line = line};
    }
    std::vector<Dwarf_Die> scopes;
    find_scopes(*unit, address - bias, scopes);
    for (Dwarf_Die& scope : scopes) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      frames.back().function = text_or_empty(dwarf_diename(&scope));
      frames.push_back(caller_of(*unit, scope));
    }
  }
  frames.back().function = symbol_at(module, address);
  return frames;
}

}  // namespace

const std::vector<SourceFrame>& Symbols::frames_at(const std::string& module,
                                                   std::uint64_t return_offset) {
  auto& frames = frames_[{module, return_offset}];
  if (frames.empty()) {
    auto& session = modules_[module];
    if (!session) session = open_module(module);
    // The return address may already belong to the next line.
    frames = read_frames(session.get(), return_offset - 1);
  }
  return frames;
}

}  // namespace gpudoctor::supervisor
