#include "probe/kernel_log.hpp"

#include <fcntl.h>

#include <array>
#include <cstdint>
#include <optional>
#include <sstream>

#include "model/text.hpp"
#include "supervisor/descriptor.hpp"

namespace gpudoctor::probe {
namespace {

std::string read_records(const std::filesystem::path& path) {
  const supervisor::Descriptor log(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string records;
  std::array<char, 8192> record{};  // a read that has no room for a whole record fails
  while (log) {
    const ssize_t size = read(log.get(), record.data(), record.size());
    if (size > 0) {
      records.append(record.data(), size);
    } else if (size == 0 || (errno != EPIPE && errno != EINTR)) {  // EPIPE: some were overwritten
      break;
    }
  }
  return records;
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// A record starts "priority,sequence,microseconds,". That clock, like ours, stops during suspend.
std::chrono::seconds age_of(const std::string& record) {
  std::istringstream fields(record);
  std::int64_t skipped = 0;
  std::int64_t microseconds = 0;
  char comma = 0;
  fields >> skipped >> comma >> skipped >> comma >> microseconds;
  const auto age =
      std::chrono::steady_clock::now().time_since_epoch() - std::chrono::microseconds(microseconds);
  return std::max(std::chrono::duration_cast<std::chrono::seconds>(age), std::chrono::seconds(0));
}

/// "NVRM: Xid (PCI:0000:01:00): 31, pid=7, ...", where MIG adds words inside the parentheses.
std::optional<LoggedXid> parse_xid(const std::string& line) {
  constexpr std::string_view start = "NVRM: Xid (";
  const auto close = line.find("): ");
  if (!line.starts_with(start) || close == std::string::npos) return {};
  LoggedXid xid{.line = line};
  std::istringstream rest(line.substr(close + 2));
  if (!(rest >> xid.number)) return {};
  std::getline(rest.ignore() >> std::ws, xid.text);

  std::string_view address = std::string_view(line).substr(start.size());
  if (address.starts_with("PCI:")) address.remove_prefix(4);
  xid.pci_address = lower_case(address.substr(0, address.find_first_of(" .)")));
  return xid;
}

bool rejects_a_module(std::string_view line) {
  return (line.starts_with("Loading of ") && line.ends_with(" is rejected")) ||
         mentions(line, "unsigned module loading is restricted");
}

}  // namespace

KernelLog read_kernel_log(const std::filesystem::path& root) {
  std::istringstream records(read_records(root / "dev/kmsg"));
  // Containers often put /dev/null there; a real log is never empty.
  KernelLog log{.readable = !records.view().empty()};
  for (std::string record; std::getline(records, record);) {
    if (!mentions(record, "NVRM") && !mentions(record, "module")) continue;
    const std::string line = printable(record.substr(record.find(';') + 1));
    if (auto xid = parse_xid(line)) {
      xid->age = age_of(record);
      log.xids.push_back(*xid);
    }
    if (mentions(line, "fallen off the bus")) log.fell_off_bus = line;
    if (mentions(line, "RmInitAdapter failed")) log.adapter_failed = line;
    if (rejects_a_module(line)) log.module_rejected = line;
  }
  return log;
}

}  // namespace gpudoctor::probe
