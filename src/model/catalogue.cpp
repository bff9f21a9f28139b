#include "model/catalogue.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include <string>
#include <vector>

#include "model/embedded_file.hpp"
#include "model/text.hpp"

namespace gpudoctor {

std::span<const EmbeddedFile> catalogue_files();

namespace {

using Row = std::vector<std::string_view>;

/// The rows of a table in catalogue/, where "-" stands for an empty cell.
std::vector<Row> rows_of(std::string_view table) {
  const auto files = catalogue_files();
  const auto text = std::ranges::find(files, table, &EmbeddedFile::name)->text;
  std::vector<Row> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line.front() == '#') continue;
    std::ranges::replace(rows.emplace_back(split(line, '\t')), "-", "");
  }
  return rows;
}

int number_in(std::string_view cell) { return std::stoi(std::string(cell)); }

std::vector<KnownError> read_errors() {
  std::vector<KnownError> errors;
  for (const Row& row : rows_of("cuda")) {
    errors.push_back({.code = number_in(row.at(0)),
                      .name = row.at(2).empty() ? row.at(3) : row.at(2),
                      .driver_name = row.at(3),
                      .text = row.at(5),
                      .page = row.at(4)});
    if (!row.at(1).empty()) errors.back().old_code = number_in(row.at(1));
  }
  for (const Row& row : rows_of("libraries")) {
    errors.push_back({.library = row.at(0),
                      .code = number_in(row.at(1)),
                      .name = row.at(2),
                      .text = row.at(4),
                      .page = row.at(3)});
  }
  return errors;
}

std::vector<KnownXid> read_xids() {
  const std::map<std::string_view, XidFault> faults = {{"application", XidFault::application},
                                                       {"driver", XidFault::driver},
                                                       {"hardware", XidFault::hardware},
                                                       {"handled", XidFault::handled},
                                                       {"consequence", XidFault::consequence}};
  const std::map<std::string_view, XidAction> actions = {{"none", XidAction::none},
                                                         {"restart", XidAction::restart_program},
                                                         {"inspect", XidAction::inspect},
                                                         {"reset", XidAction::reset}};
  std::vector<KnownXid> xids;
  for (const Row& row : rows_of("xids")) {
    for (const std::string_view range : split(row.at(0), ',')) {
      const auto ends = split(range, '-');
      for (int number = number_in(ends.front()); number <= number_in(ends.back()); ++number)
        xids.push_back(
            {number, faults.at(row.at(1)), actions.at(row.at(2)), row.at(3), row.at(4), row.at(5)});
    }
  }
  return xids;
}

template <class Entry, class Predicate>
const Entry* first_of(std::span<const Entry> entries, Predicate wanted) {
  const auto found = std::ranges::find_if(entries, wanted);
  return found == entries.end() ? nullptr : &*found;
}

bool same_name(std::string_view a, std::string_view b) {
  return !a.empty() && std::ranges::equal(a, b, [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  });
}

}  // namespace

std::span<const KnownError> known_errors() {
  static const auto errors = read_errors();
  return errors;
}

const KnownError* error_named(std::string_view name) {
  return first_of(known_errors(), [&](const KnownError& error) {
    return same_name(name, error.name) || same_name(name, error.driver_name);
  });
}

const KnownError* error_numbered(int code, std::string_view library) {
  return first_of(known_errors(), [&](const KnownError& error) {
    return error.code == code && error.library == library;
  });
}

const KnownError* error_once_numbered(int old_code) {
  return first_of(known_errors(),
                  [&](const KnownError& error) { return error.old_code == old_code; });
}

std::span<const KnownXid> known_xids() {
  static const auto xids = read_xids();
  return xids;
}

const KnownXid* xid_numbered(int number) {
  return first_of(known_xids(), [&](const KnownXid& xid) { return xid.number == number; });
}

}  // namespace gpudoctor
