#include "model/redaction.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "model/strings_of.hpp"
#include "model/text.hpp"

namespace gpudoctor {
namespace {

enum class Kind { home, user, host, address, uuid, serial };

/// Where a private word stands in text. The word is the first group.
struct Place {
  Kind kind;
  RE2 pattern;

  Place(Kind of, const std::string& expression) : kind(of), pattern(expression, RE2::Latin1) {}
};

const auto& places() {
  const auto host = [](const std::string& before, const std::string& after) {
    return Place(Kind::host, before + R"(([A-Za-z0-9](?:[\w.-]*\w)?))" + after);
  };
  const auto user = [](const std::string& before, const std::string& after) {
    return Place(Kind::user, before + R"(([A-Za-z_](?:[\w.-]*\w)?))" + after);
  };
  static const std::array all{
      Place(Kind::uuid, R"((?i)([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}))"),
      // Without hyphens, or cut short by a column or an excerpt.
      Place(Kind::uuid, R"((?i)\b(?:(?:GPU|MIG)-|uuid\W{1,4})([\da-f]{8}[\da-f-]*))"),
      Place(
          Kind::serial,
          R"((?i)\b(?:serial(?:[ _-]?(?:number|no\.?))?|S/N|PDI)["']?\s*[:=#]\s*["']?([\w-]*\d[\w-]*))"),
      Place(Kind::serial, R"((?i)\bserial(?: number)? ([A-Z]*\d{6}[\w-]*))"),
      Place(Kind::home,
            R"((?i)((?:\b[a-z]:|/mnt/[a-z])[\\/]+Users[\\/]+[^\\/:*?"<>|]{1,40})[\\/])"),
      Place(Kind::home, R"((?i)(\b[a-z]:[\\/]+Users[\\/]+[\w.\x80-\xff-]+))"),
      Place(
          Kind::home,
          R"((?:^|[^\w.~-]|-[IL])((?:/[\w.-]+)*?/(?:homes?\d*|[Uu]sers)/(?:\w/)?[\w\x80-\xff](?:[\w.@\x80-\xff-]*[\w\x80-\xff])?))"),
      Place(Kind::home, R"((/home/\w(?:[\w.-]*\w)?))"),
      Place(Kind::home, R"((?:^|[^\w/.~-])(/root)(?:/|$))"),
      // A shell's prompt, or an address.
      user(R"((?:^|[\s\[(<]))", R"(@[A-Za-z0-9][\w.-]*(?::[~/]| ~| [^\s\]]+\]|\.[a-z]{2,}\b))"),
      host(R"((?:^|[\s\[(<])[\w.-]+@)", R"((?::[~/]| ~| [^\s\]]+\]))"),
      Place(Kind::host, R"(\w@([\w-]+(?:\.[\w-]+)*\.[a-z]{2,})\b)"),
      user(R"((?i:\buser(?:_?name|id)?)(?:=|: )["']?)", ""),
      user(R"((?:torchinductor_|pytest-of-))", ""),
      host(R"((?i:\b(?:host_?name|node_?name|node_?list|master_addr))["']?\s*[:=]\s*["']?)", ""),
      host(R"((?:\b(?:host|node)=|\bhost\s+: |Local host:\s+))", ""),
      host(R"((?:^|[^\w.:-]))", R"(:\d+:\d+ \[\d+\])"),                            // NCCL
      host(R"((?:remote (?:peer|process)|from peer) )", R"(<\d)"),                 // NCCL
      host(R"(\[)", R"(:\d{4,}(?:\] (?:\*\*\*|\[|Signal|\d+ more)|:\d+:\d+\]))"),  // Open MPI, UCX
      host(R"(\bon node )", " exited"),
      Place(Kind::host, R"(\bon (?:node|host) ([a-z][a-z_-]*\d(?:[\w.-]*\w)?))"),
      host(R"(srun: error: )", R"(: task)"), host(R"(\d ON )", R"( (?:CANCELLED|FAILED))"),
      host(R"(\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-][\d:]+)? )", R"( (?:kernel|[\w.-]+\[\d+\]): )"),
      // Four numbers alone may be a version.
      Place(Kind::address,
            R"((?i)\b(?:ip|addr|address|peer|host|to|from)[=: ]+\[?(\d{1,3}(?:\.\d{1,3}){3})\b)"),
      Place(Kind::address, R"((?:^|[^\w.])(\d{1,3}(?:\.\d{1,3}){3})(?:\]?:\d|<\d))")};
  return all;
}

/// Calls `found` with each match, as a part of `text`.
template <typename Found>
void search(const Place& place, std::string_view text, Found found) {
  const re2::StringPiece whole(text.data(), text.size());
  std::array<re2::StringPiece, 2> groups;
  for (std::size_t at = 0; place.pattern.Match(whole, at, text.size(), RE2::UNANCHORED,
                                               groups.data(), groups.size());) {
    found(std::string_view(groups[1].data(), groups[1].size()));
    at = groups[1].data() + groups[1].size() - text.data();
  }
}

/// FNV-1a, which is the same in every build.
std::uint64_t digest(std::string_view text, int bits) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : lower_case(text))
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  // Mix the bits, so that similar names get clearly different placeholders.
  return ((hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15) >> (64 - bits);
}

bool is_number(std::string_view word) {
  return word.find_first_not_of("0123456789.") == std::string_view::npos;
}

std::string_view without_domain(std::string_view host) {
  return is_number(host) ? host : host.substr(0, host.find('.'));
}

std::string placeholder(Kind kind, std::string_view word) {
  constexpr std::string_view blank_uuid = "00000000-0000-0000-0000-";
  switch (kind) {
    case Kind::home:
      return "~";
    case Kind::user:
      return "USER";
    case Kind::serial:
      return "SERIAL";
    case Kind::uuid:
      return word.starts_with(blank_uuid) ? std::string(word)
                                          : fmt::format("{}{:012x}", blank_uuid, digest(word, 48));
    default:
      return host_placeholder(word);
  }
}

/// Such a name gives nobody away, and the word is needed elsewhere: it goes only where its place
/// shows that it is a name.
bool is_ordinary(std::string_view name) {
  static const RE2 words(
      "(?i)[\\d.]*|root|admin|users?|guest|test|build|runner|app|dev|home|local|localhost|ubuntu|"
      "debian|linux|docker|container|server|worker|master|main|default|host|node|rank|job|run|"
      "(gpu|cpu|cuda|nvidia|rank)\\d?|nccl|driver|device|kernel|memory|time|compute|python|torch|"
      "train|model|data|work|system|error|unknown|none|null|the|and|not|all|one|max|min|lib|bin|"
      "usr|opt|tmp|src|public|shared|pool|block|grid|thread|stream|context|graph|doctor|gpudoctor|"
      "[ahvlbt]\\d\\d0?|gh200|gb200");
  return RE2::FullMatch({name.data(), name.size()}, words);
}

bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || byte >= 0x80;
}

bool ends_word(std::string_view text, std::size_t at) {
  return at == text.size() || !is_letter(text[at]);
}

/// The length of ".cluster.example.org" at the start of the text, or 0.
std::size_t domain_length(std::string_view text) {
  static const RE2 domain(
      R"(((?:\.[a-z\d-]+)+\.([a-z]{2,})|\.(local|localdomain|lan|internal))\b)");
  static const RE2 extension("jsonl?|log|txt|out|err|gz|rec|xml|html|md|sarif|py|cu|cpp|so");
  re2::StringPiece rest(text.data(), text.size());
  std::string whole;
  std::string last;
  return RE2::Consume(&rest, domain, &whole, &last) && !RE2::FullMatch(last, extension)
             ? whole.size()
             : 0;
}

}  // namespace

std::string host_placeholder(std::string_view host) {
  static const RE2 done("(host-[\\da-f]{8})?");
  if (RE2::FullMatch({host.data(), host.size()}, done)) return std::string(host);
  return fmt::format("host-{:08x}", digest(without_domain(host), 32));
}

Redactor::Redactor(const Identity& known) { learn(known); }

void Redactor::learn_host(const std::string& host) {
  for (const std::string_view name : {std::string_view(host), without_domain(host)}) {
    const bool address = is_number(name) && std::ranges::count(name, '.') == 3;
    if (!hosts_.contains(name) && (address || !is_ordinary(name))) hosts_.emplace(name);
  }
}

void Redactor::learn(const Identity& identity) {
  for (const std::string& host : identity.hosts) learn_host(host);
  for (const std::string& user : identity.users) {
    if (!is_ordinary(user)) users_.insert(user);
  }
  for (std::string home : identity.homes) {
    while (home.ends_with('/')) home.pop_back();
    // In a container the home folder is often "/" or "/tmp", which must not be redacted.
    if (home.starts_with('/') && (home.rfind('/') > 0 || !is_ordinary(home.substr(1))))
      homes_.insert(home);
  }
}

void Redactor::learn(const std::string& text) {
  for (const Place& place : places()) {
    search(place, text, [&](std::string_view word) {
      if (place.kind == Kind::host || place.kind == Kind::address) learn_host(std::string(word));
      if (place.kind == Kind::user || place.kind == Kind::home)
        learn(Identity{.users = {std::string(word.substr(word.find_last_of("/\\") + 1))}});
    });
  }
}

void Redactor::learn(const Recording& recording) {
  learn(recording.identity);
  Recording copy = recording;
  each_string_in(copy, {.text = [&](std::string& text) { learn(text); },
                        .host = [&](std::string& host) { learn_host(host); }});
}

std::string Redactor::without_homes(std::string text) const {
  for (const std::string& home : homes_) {
    for (auto at = text.find(home); at != std::string::npos; at = text.find(home, at + 1)) {
      if (ends_word(text, at + home.size())) text.replace(at, home.size(), "~");
    }
  }
  return text;
}

std::string Redactor::without_names(std::string_view text) const {
  constexpr std::size_t longest_name = 128;
  constexpr std::size_t shortest_word = 3;
  std::string cleaned;
  for (std::size_t at = 0; at < text.size();) {
    const bool starts_word = is_letter(text[at]) && (at == 0 || !is_letter(text[at - 1]));
    std::size_t length = starts_word ? std::min(longest_name, text.size() - at) : 0;
    for (; length > 0; --length) {
      if (!ends_word(text, at + length)) continue;
      const std::string_view word = text.substr(at, length);
      if (length < shortest_word && (at == 0 || text[at - 1] != '/')) continue;
      if (hosts_.contains(word)) {
        cleaned += host_placeholder(word);
        length += domain_length(text.substr(at + length));
        break;
      }
      if (users_.contains(word)) {
        cleaned += placeholder(Kind::user, word);
        break;
      }
    }
    if (length == 0) cleaned += text[at];
    at += std::max<std::size_t>(length, 1);
  }
  return cleaned;
}

std::string Redactor::clean(std::string text) const {
  text = without_homes(std::move(text));
  for (const Place& place : places()) {
    std::string cleaned;
    std::size_t done = 0;
    search(place, text, [&](std::string_view word) {
      const std::size_t at = word.data() - text.data();
      cleaned.append(text, done, at - done).append(placeholder(place.kind, word));
      done = at + word.size();
    });
    text.replace(0, done, cleaned);
  }
  return without_names(text);
}

Recording Redactor::clean(const Recording& recording) {
  learn(recording);
  Recording cleaned = recording;
  cleaned.identity = {};
  each_string_in(cleaned, {.text = [&](std::string& text) { text = clean(std::move(text)); },
                           .host = [](std::string& host) { host = host_placeholder(host); },
                           .source = [](std::string& source) { source.clear(); }});
  return cleaned;
}

Report Redactor::clean(Report report) {
  each_string_in(report, {.text = [&](std::string& text) { learn(text); },
                          .host = [&](std::string& host) { learn_host(host); }});
  each_string_in(report, {.text = [&](std::string& text) { text = clean(std::move(text)); },
                          .host = [](std::string& host) { host = host_placeholder(host); },
                          .source = [](std::string& source) { source.clear(); }});
  return report;
}

}  // namespace gpudoctor
