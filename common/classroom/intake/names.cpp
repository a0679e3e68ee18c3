#include "classroom/intake/names.hpp"

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <regex>

#include <fmt/format.h>

#include "base/hash.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kLongestName = 500;  // std::regex recurses once for each character

bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '-' ||
         letter == '_';
}

bool has_extension(const std::string& file_name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(
      endings, [lower = lower_case(file_name)](auto ending) { return lower.ends_with(ending); });
}

std::optional<std::chrono::local_seconds> time_in(const std::string& text, const char* format) {
  std::tm parts{};
  if (strptime(text.c_str(), format, &parts) == nullptr) return std::nullopt;
  return std::chrono::local_seconds(std::chrono::seconds(timegm(&parts)));
}

std::optional<LmsName> moodle_name(const std::string& entry) {
  static const std::regex kName(R"(^(.*)_(\d*)_assignsubmission_[a-z]+_?(.*)$)");
  std::smatch parts;
  if (!std::regex_match(entry, parts, kName)) return std::nullopt;
  // The default team has no number.
  const std::string id = parts.length(2) > 0 ? parts.str(2) : "0";
  return LmsName{"Moodle", {key_for(parts[1], "moodle " + id), parts[1], "", id}, parts[3]};
}

// "Homework 1_login_attempt_2027-02-01-21-10-05_file.cu", and a receipt that ends in ".txt".
std::optional<LmsName> blackboard_name(const std::string& entry) {
  static const std::regex kName(R"(^[^_]*_(.+)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)$)");
  std::smatch parts;
  if (!std::regex_match(entry, parts, kName)) return std::nullopt;
  return LmsName{"Blackboard",
                 student_called(parts[1]),
                 parts[3],
                 {.time = time_in(parts[2], "%Y-%m-%d-%H-%M-%S")}};
}

// "4101-5501 - Ada Lovelace - Feb 1, 2027 910 PM", as a folder or before a file's name.
std::optional<LmsName> brightspace_name(const std::string& entry) {
  static const std::regex kName(
      R"(^(\d+)-\d+ - (.+?) ?- ([A-Z][a-z]+ \d\d?, \d{4} \d\d?)[_:]?(\d\d [AP]M)(?: - (.+))?$)");
  std::smatch parts;
  if (!std::regex_match(entry, parts, kName)) return std::nullopt;
  return LmsName{"Brightspace",
                 {key_for(parts[2], "brightspace " + parts.str(1)), parts[2], "", "", parts[1]},
                 parts[5],
                 {.time = time_in(parts.str(3) + ":" + parts.str(4), "%b %d, %Y %I:%M %p")}};
}

std::optional<LmsName> canvas_name(const std::string& entry) {
  static const std::regex kAnonymous(R"(^(LATE_)?anon_([A-Za-z0-9]+)_(?:(\d{1,18})_)?(.+)$)");
  static const std::regex kName(
      R"(^(.*?)(_LATE|_late)?_([1-9]\d*)_(?:([1-9]\d{0,17})_|(?=(?:link|text)\.html$))(.+)$)");
  static const std::regex kDate(R"(^20\d\d (1[0-2]|[1-9])([0-3]\d)?$)");
  std::smatch parts;
  const auto arrival = [&](int late, int attachment) {
    return Arrival{.attachment = parts[attachment].matched ? std::stol(parts[attachment]) : 0,
                   .is_marked_late = parts[late].matched};
  };
  if (std::regex_match(entry, parts, kAnonymous))
    return LmsName{"Canvas", student_called("anon_" + parts.str(2)), parts[4], arrival(1, 3)};
  if (!std::regex_match(entry, parts, kName)) return std::nullopt;
  if (std::regex_match(parts.str(3) + " " + parts.str(4), kDate)) return std::nullopt;
  // Canvas drops letters that it does not like, which may be all of a name.
  const std::string name = parts.length(1) > 0 ? parts[1] : parts[3];
  return LmsName{
      "Canvas", {key_for(name, "canvas " + parts.str(3)), name, parts[3]}, parts[5], arrival(2, 4)};
}

}  // namespace

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

std::string digest(std::string_view bytes) {
  std::uint64_t hash = stable_hash(bytes);
  hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15;  // so that the first digits will do alone
  return fmt::format("{:016x}", hash);
}

std::optional<SourceName> source_name(const std::string& file_name) {
  static const std::regex kSource(R"(^(.+?)((?:\.cu|-\d+| ?\(\d+\))*)\.(cu|cpp|txt)(\.txt)?$)");
  static const std::regex kCopyMark(
      R"(^copy-of-|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|-copy(-\d+)?$)");
  static const std::regex kNumber(R"(\d{1,9})");
  static const std::regex kSeparators("[ _-]+");
  const std::string lower = lower_case(file_name);
  std::smatch parts;
  if (lower.size() > kLongestName || !std::regex_match(lower, parts, kSource)) return std::nullopt;

  SourceName name{
      std::regex_replace(std::regex_replace(parts.str(1), kSeparators, "-"), kCopyMark, "")};
  const std::string marks = parts[2];
  if (std::smatch number; std::regex_search(marks, number, kNumber))
    name.copy = std::stol(number[0]);
  return name;
}

bool is_header_name(const std::string& file_name) {
  return has_extension(file_name, {".cuh", ".h", ".hpp", ".hh", ".hxx", ".inc", ".inl", ".ipp"});
}

bool is_notebook_name(const std::string& file_name) { return has_extension(file_name, {".ipynb"}); }

bool may_quote_code(const std::string& file_name) {
  return has_extension(file_name, {"readme.md", ".json", ".sh"});
}

bool is_harmless_name(const std::string& file_name) {
  return has_extension(
      file_name,
      {"makefile", "license", "index.html", "report.html", ".build", ".csv", ".json",
       ".lock",    ".log",    ".ncu-rep",   ".nsys-rep",   ".o",     ".ods", ".sh",
       ".so",      ".svg",    ".toml",      ".tsv",        ".xlsx",  ".yml", "readme.md"});
}

std::optional<LmsName> lms_name(const std::string& entry_name, bool is_folder) {
  if (entry_name.size() > kLongestName) return std::nullopt;
  for (const auto parse : {moodle_name, brightspace_name, blackboard_name}) {
    if (auto name = parse(entry_name)) return name;
  }
  return is_folder ? std::nullopt : canvas_name(entry_name);
}

std::string key_for(const std::string& name, const std::string& identity) {
  std::string key = lower_case(name.substr(0, 40));
  std::ranges::replace_if(key, [](char letter) { return !is_plain(letter); }, '_');
  if (key == identity && !key.empty()) return key;
  return fmt::format("{}.{}", key.empty() ? "_" : key, digest(identity).substr(0, 10));
}

Student student_called(const std::string& name) { return {key_for(name, name), name}; }

}  // namespace kernelcraft
