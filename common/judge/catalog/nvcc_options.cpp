#include "judge/catalog/nvcc_options.hpp"

#include <algorithm>
#include <array>
#include <regex>
#include <sstream>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kMostOptions = 32;
constexpr std::size_t kLongestWord = 200;

struct KnownOption {
  std::string_view short_name;
  std::string_view long_name;
  const char* values = nullptr;  // a regular expression; none for an option without a value
  std::string_view example{};
};

// "native" is no target here, because a verdict must not depend on the machine.
constexpr std::array<KnownOption, 15> kKnown{{
    {"-arch", "--gpu-architecture", R"((sm|compute)_\d+[af]?|all|all-major)", "sm_80"},
    {"-code", "--gpu-code", R"((sm|compute)_\d+[af]?(,(sm|compute)_\d+[af]?)*)",
     "sm_80,compute_80"},
    {"-gencode", "--generate-code",
     R"(arch=compute_\d+[af]?,code=((sm|compute)_\d+[af]?|\[(sm|compute)_\d+[af]?(,(sm|compute)_\d+[af]?)*\]))",
     "arch=compute_80,code=sm_80 or arch=compute_80,code=[sm_80,compute_80]"},
    {"-rdc", "--relocatable-device-code", "true|false", "true"},
    {"-dlto", "--dlink-time-opt"},
    {"-G", "--device-debug"},
    {"-lineinfo", "--generate-line-info"},
    {"-O", "--optimize", "[0-3]", "2"},
    {"-use_fast_math", "--use_fast_math"},
    {"-ftz", "--ftz", "true|false", "true"},
    {"-prec-div", "--prec-div", "true|false", "false"},
    {"-prec-sqrt", "--prec-sqrt", "true|false", "false"},
    {"-fmad", "--fmad", "true|false", "false"},
    {"-maxrregcount", "--maxrregcount", R"([1-9]\d{0,2})", "64"},
    {"-Xptxas", "--ptxas-options", "-v|--verbose|-O[0-3]", "-v"},
}};

const KnownOption* known_as(std::string_view name) {
  const auto* found = std::ranges::find_if(kKnown, [&](const KnownOption& option) {
    return option.short_name == name || option.long_name == name;
  });
  return found == kKnown.end() ? nullptr : found;
}

std::string why_refused(const std::string& name, const std::vector<std::string>& allowed) {
  std::string text = fmt::format("\"{}\" is not an option that can be used here.", printable(name));
  // Most slips are in the dashes, the underscores and the case.
  const auto letters = [](std::string_view word) {
    std::string kept;
    for (const unsigned char letter : word) {
      if (std::isalpha(letter) != 0) kept += static_cast<char>(std::tolower(letter));
    }
    return kept;
  };
  for (const std::string& each : allowed) {
    if (letters(name) == letters(each) || letters(name) == letters(known_as(each)->long_name)) {
      text += fmt::format(" Did you mean \"{}\"?", each);
    }
  }
  return fmt::format("{} These are: {}.", text, join(allowed, ", "));
}

// Adds the options of one line, or says what is wrong with it.
std::optional<std::string> read_words(std::string_view line,
                                      const std::vector<std::string>& allowed,
                                      std::vector<std::string>& options) {
  std::istringstream words(std::string(line.substr(0, line.find("//"))));
  for (std::string word; words >> word;) {
    if (word.size() == 3 && word.starts_with("-O")) word = fmt::format("-O={}", word.back());
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, std::min(equals, kLongestWord));
    const KnownOption* option = known_as(name);
    if (option == nullptr || std::ranges::count(allowed, option->short_name) == 0) {
      return why_refused(name, allowed);
    }
    if (options.size() == kMostOptions)
      return fmt::format("The limit is {} options.", kMostOptions);
    if (option->values == nullptr) {
      if (equals != std::string::npos) return fmt::format("{} takes no value.", name);
      options.emplace_back(option->short_name);
      continue;
    }
    std::string value;
    if (equals == std::string::npos) {
      words >> value;
    } else {
      value = word.substr(equals + 1);
    }
    if (value.size() > kLongestWord || !std::regex_match(value, std::regex(option->values))) {
      return fmt::format("{} takes a value such as {}, not \"{}\".", name, option->example,
                         printable(value.substr(0, kLongestWord)));
    }
    options.push_back(fmt::format("{}={}", option->short_name, value));
  }
  return std::nullopt;
}

// What follows the mark, if the line begins with it.
std::optional<std::string_view> after_mark(std::string_view line) {
  for (const std::string_view part : {"//", "nvcc:"}) {
    line = trim(line);
    if (!line.starts_with(part)) return std::nullopt;
    line.remove_prefix(part.size());
  }
  return trim(line);
}

// After code, in a block comment, in capitals or without the colon, but not commented out.
bool is_near_miss(std::string_view line) {
  static const std::regex kMark(R"(^[^/]*/[/*]+\s*nvcc\s*:?\s*-)", std::regex::icase);
  line = line.substr(0, kLongestWord);
  return contains(line, "/") && std::regex_search(line.begin(), line.end(), kMark);
}

}  // namespace

std::vector<std::string> known_nvcc_options() {
  std::vector<std::string> names;
  names.reserve(kKnown.size());
  for (const KnownOption& option : kKnown) names.emplace_back(option.short_name);
  return names;
}

void OptionLines::turn_to_debugging() {
  if (has("-dlto") && !has("-rdc")) options.emplace_back("-rdc=true");  // -dlto implies it
  std::erase_if(options, [](const std::string& option) {
    return option == "-dlto" || option == "-lineinfo" || option == "-G" ||
           option.starts_with("-Xptxas");
  });
  options.emplace_back("-G");
}

bool OptionLines::has(std::string_view short_name) const {
  return std::ranges::any_of(options, [&](std::string_view option) {
    return option.substr(0, option.find('=')) == short_name;
  });
}

OptionLines read_option_lines(std::string_view source_text,
                              const std::vector<std::string>& allowed) {
  OptionLines read;
  int number = 0;
  for (const std::string_view line : split_lines(source_text)) {
    ++number;
    const std::optional<std::string_view> words = after_mark(line);
    if (allowed.empty()) {
      if (!words || !words->starts_with('-')) continue;
      read.warnings.push_back({number, "This exercise takes no options, so the line is ignored."});
    } else if (words) {
      const std::optional<std::string> fault = read_words(*words, allowed, read.options);
      if (fault) return {{}, OptionLines::Remark{number, *fault}, {}};
    } else if (is_near_miss(line)) {
      read.warnings.push_back(
          {number,
           "This is only a comment. Options count on a line of their own that begins with "
           "\"// nvcc:\"."});
    }
  }
  return read;
}

}  // namespace kernelcraft
