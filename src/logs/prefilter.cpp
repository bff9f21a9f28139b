#include "logs/prefilter.hpp"

#include <hs.h>

#include <numeric>
#include <stdexcept>

namespace gpudoctor::logs {
namespace {

void check(hs_error_t status) {
  if (status != HS_SUCCESS) {
    throw std::runtime_error("Vectorscan failed with status " + std::to_string(status));
  }
}

int note_hit(unsigned literal, unsigned long long /*start*/, unsigned long long end,
             unsigned /*flags*/, void* hits) {
  static_cast<std::vector<Hit>*>(hits)->push_back({literal, end});
  return 0;
}

hs_database_t* compile(std::span<const std::string> literals) {
  std::vector<const char*> texts;
  std::vector<std::size_t> lengths;
  for (const std::string& literal : literals) {
    texts.push_back(literal.data());
    lengths.push_back(literal.size());
  }
  const std::vector<unsigned> flags(literals.size(), HS_FLAG_CASELESS);
  std::vector<unsigned> ids(literals.size());
  std::iota(ids.begin(), ids.end(), 0);

  // Compile for a generic processor, because the saved result may be used on another machine.
  const hs_platform_info_t platform{};
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  const hs_error_t status = hs_compile_lit_multi(texts.data(), flags.data(), ids.data(),
                                                 lengths.data(), static_cast<unsigned>(ids.size()),
                                                 HS_MODE_BLOCK, &platform, &database, &error);
  hs_free_compile_error(error);
  check(status);
  return database;
}

}  // namespace

Prefilter::Prefilter(std::span<const std::string> literals, std::string_view saved) {
  hs_database_t* database = nullptr;
  if (hs_deserialize_database(saved.data(), saved.size(), &database) != HS_SUCCESS) {
    database = compile(literals);
  }
  database_.reset(database, hs_free_database);
}

std::string Prefilter::save() const {
  char* bytes = nullptr;
  std::size_t size = 0;
  check(hs_serialize_database(database_.get(), &bytes, &size));
  const std::unique_ptr<char, decltype(&std::free)> owner(bytes, std::free);
  return {bytes, size};
}

std::vector<Hit> Prefilter::scan(std::string_view text) const {
  hs_scratch_t* scratch = nullptr;
  check(hs_alloc_scratch(database_.get(), &scratch));
  const std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)> owner(scratch, hs_free_scratch);
  std::vector<Hit> hits;
  check(hs_scan(database_.get(), text.data(), static_cast<unsigned>(text.size()), 0, scratch,
                note_hit, &hits));
  return hits;
}

}  // namespace gpudoctor::logs
