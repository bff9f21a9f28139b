#include "runner/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "logs/whole.hpp"
#include "model/evidence_json.hpp"
#include "model/format_version.hpp"
#include "model/text.hpp"
#include "model/units.hpp"
#include "model/usage_error.hpp"

namespace gpudoctor::runner {
namespace {

constexpr DeviceLimits first_generation{{65535, 65535, 1}, {512, 512, 64}, 512,
                                        16 * kib,          16 * kib,       8192};

/// Since compute capability 3.0, cards differ only in the shared memory that a kernel may ask for.
constexpr DeviceLimits modern(std::uint64_t opt_in_kib) {
  return {{2147483647, 65535, 65535}, {1024, 1024, 64}, 1024, 48 * kib, opt_in_kib * kib, 65536};
}

enum class Use { compute, display };

Profile card(const char* id, const char* name, const char* capability,
             std::uint64_t multiprocessors, std::uint64_t bytes, const DeviceLimits& limits,
             Use use) {
  return {id,
          {.name = name,
           .compute_capability = capability,
           .memory_total_bytes = bytes,
           .multiprocessors = multiprocessors,
           .limits = limits,
           .watchdog = use == Use::display}};
}

/// How many threads the card can hold at once.
double resident_threads(const Device& device) {
  const int capability = architecture_of(device);
  const bool fewer = (capability >= 86 && capability <= 89) || capability >= 110;
  const double each = capability < 20 ? 768 : capability == 75 ? 1024 : fewer ? 1536 : 2048;
  return each * static_cast<double>(device.multiprocessors);
}

Device device_in(const std::string& text) {
  const Json report = parse_json(text);
  refuse_newer_format("it", report.at("schema").get<double>(), schema_version);
  if (!report.contains("devices") || report["devices"].empty())
    throw UsageError("it lists no device");
  auto device = report["devices"].at(0).get<Device>();
  const DeviceLimits& limits = device.limits;
  if (std::ranges::min({device.memory_total_bytes, limits.max_threads_per_block,
                        limits.shared_bytes_per_block, limits.registers_per_block,
                        std::ranges::min(limits.max_grid), std::ranges::min(limits.max_block)}) ==
      0)
    throw UsageError("its device lacks its memory size or one of its limits");
  device.limits.shared_bytes_per_block_opt_in =
      std::max(limits.shared_bytes_per_block_opt_in, limits.shared_bytes_per_block);
  device.uuid.clear();
  device.memory_free_bytes.reset();
  return device;
}

}  // namespace

// The memory is the total that CUDA reports on Linux, which is less than the card is sold with. It
// differs a little between drivers, and each figure is from the low end of public reports.
const std::vector<Profile>& built_in_profiles() {
  static const std::vector<Profile> all{
      card("geforce-8600m-gt", "GeForce 8600M GT", "1.1", 4, 268'107'776, first_generation,
           Use::display),
      card("geforce-9800-gt", "GeForce 9800 GT", "1.1", 14, 1'073'414'144, first_generation,
           Use::display),
      card("gtx-1060", "GeForce GTX 1060 6GB", "6.1", 10, 6070 * mib, modern(48), Use::display),
      card("gtx-1650", "GeForce GTX 1650", "7.5", 14, 3712 * mib, modern(64), Use::display),
      card("rtx-3060", "GeForce RTX 3060", "8.6", 28, 11931 * mib, modern(99), Use::display),
      card("rtx-3090", "GeForce RTX 3090", "8.6", 82, 24123 * mib, modern(99), Use::display),
      card("rtx-4090", "GeForce RTX 4090", "8.9", 128, 24074 * mib, modern(99), Use::display),
      card("rtx-5090", "GeForce RTX 5090", "12.0", 170, 32109 * mib, modern(99), Use::display),
      card("v100", "Tesla V100 16GB", "7.0", 80, 16130 * mib, modern(96), Use::compute),
      card("t4", "Tesla T4", "7.5", 40, 14912 * mib, modern(64), Use::compute),
      card("a10g", "A10G", "8.6", 80, 22587 * mib, modern(99), Use::compute),
      card("l4", "L4", "8.9", 58, 22563 * mib, modern(99), Use::compute),
      card("l40s", "L40S", "8.9", 142, 45455 * mib, modern(99), Use::compute),
      card("a100-40gb", "A100 40GB", "8.0", 108, 40326 * mib, modern(163), Use::compute),
      card("a100-80gb", "A100 80GB", "8.0", 108, 81039 * mib, modern(163), Use::compute),
      card("h100", "H100 SXM", "9.0", 132, 81079 * mib, modern(227), Use::compute),
      card("h200", "H200", "9.0", 132, 143156 * mib, modern(227), Use::compute),
      card("b200", "B200", "10.0", 148, 182624 * mib, modern(227), Use::compute)};
  return all;
}

std::uint64_t context_bytes_on(const Device& profile, const Device& real,
                               std::uint64_t real_bytes) {
  constexpr std::uint64_t fixed_bytes = 32 * mib;
  if (real_bytes <= fixed_bytes || profile.multiprocessors == 0 || real.multiprocessors == 0)
    return real_bytes;
  // Most of a context is a stack for every thread that the card can hold.
  const double share = resident_threads(profile) / resident_threads(real);
  const double bytes = fixed_bytes + share * static_cast<double>(real_bytes - fixed_bytes);
  return static_cast<std::uint64_t>(
      std::min(bytes, static_cast<double>(profile.memory_total_bytes)));
}

std::optional<Device> find_profile(const std::string& name_or_file) {
  if (name_or_file.empty()) return {};
  std::vector<std::string> names;
  for (const Profile& profile : built_in_profiles()) {
    if (profile.name == lower_case(name_or_file)) return profile.device;
    names.push_back(profile.name);
  }
  if (std::error_code error; name_or_file.find_first_of("/.") == std::string::npos &&
                             !std::filesystem::exists(name_or_file, error))
    throw UsageError("--as: " + unknown_name_message("profile", name_or_file, names));
  const std::string text = logs::read_whole(logs::Input(name_or_file), name_or_file, mib);
  try {
    return device_in(text);
  } catch (const std::exception& error) {
    throw UsageError(printable(fmt::format(
        "{} cannot serve as a profile, as `probe --json` does: {}", name_or_file, error.what())));
  }
}

}  // namespace gpudoctor::runner
