#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "logs/excerpt.hpp"
#include "logs/statement.hpp"
#include "model/evidence.hpp"

namespace gpudoctor::logs {

/// The statements of a log by rank, with repeats counted and every table capped.
class EventTable {
 public:
  void add(Statement statement, const Excerpt& excerpt);

  [[nodiscard]] std::vector<Process> processes() &&;

 private:
  void note_survival(const Statement& statement, const Excerpt& excerpt);
  Process& process_for(const ProcessId& id);
  void add_failure(Process& process, Failure failure, const Excerpt& excerpt);
  void add_event(Process& process, Event event, const Excerpt& excerpt);

  std::map<std::optional<int>, Process> by_rank_;
  std::uint64_t statements_ = 0;
  std::size_t entries_ = 0;
  std::optional<int> input_;  ///< the next two are of this input
  std::optional<std::uint64_t> last_shortage_line_;
  bool faulted_ = false;
};

}  // namespace gpudoctor::logs
