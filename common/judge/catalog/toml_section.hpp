#pragma once

// Reads the TOML files that people write, with errors that name the file, the line and the key.

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace kernelcraft {

[[noreturn]] inline void reject(const toml::source_region& place, std::string_view problem) {
  throw CourseError(fmt::format("{}:{}: {}", *place.path, place.begin.line, problem));
}

// A TOML table, read key by key.
class Section {
 public:
  explicit Section(const toml::table& table) : table_(table) {}

  // A misspelt key would otherwise switch a gate or a rule off without a word.
  void allow_only(const std::vector<std::string>& keys) const {
    for (const auto& [key, value] : table_) {
      if (std::ranges::find(keys, key.str()) != keys.end()) continue;
      reject(value.source(), fmt::format("unknown key \"{}\". Did you mean \"{}\"?", key.str(),
                                         nearest(key.str(), keys)));
    }
  }

  bool has(std::string_view key) const { return table_.contains(key); }

  void require(bool holds, std::string_view key, std::string_view what) const {
    if (!holds) reject(node(key).source(), fmt::format("\"{}\" must be {}.", key, what));
  }

  void require_schema(int known) const {
    require(whole("schema", 1, 1000) == known, "schema",
            fmt::format("{}: this file is for a later Kernelcraft", known));
  }

  std::string text(std::string_view key) const {
    const std::string value(trim(node(key).value_or(std::string_view())));
    require(!value.empty(), key, "text in quotes");
    return value;
  }

  int whole(std::string_view key, int lowest, int highest) const {
    const auto value = node(key).value_exact<std::int64_t>();
    require(value && *value >= lowest && *value <= highest, key,
            fmt::format("a whole number from {} to {}", lowest, highest));
    return static_cast<int>(*value);
  }

  double number(std::string_view key, double lowest, double highest) const {
    const auto value = node(key).value<double>();
    require(value && *value >= lowest && *value <= highest, key,
            fmt::format("a number from {} to {}", lowest, highest));
    return *value;
  }

  bool truth(std::string_view key) const {
    require(node(key).is_boolean(), key, "true or false");
    return *node(key).value<bool>();
  }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> values;
    for (const toml::node& item : list(key)) {
      const std::string_view whole = item.value_or(std::string_view());
      const std::string_view text = trim(whole);
      require(!text.empty(), key, "a list of texts");
      // A text of several lines may begin with indented code, and keeps that indentation.
      const std::size_t start = text.data() - whole.data();
      const std::size_t line = contains(text, "\n") ? whole.rfind('\n', start) + 1 : start;
      values.emplace_back(whole.substr(line, start - line + text.size()));
    }
    return values;
  }

  Section section(std::string_view key) const {
    require(node(key).is_table(), key, "a table");
    return Section(*node(key).as_table());
  }

  std::vector<Section> sections(std::string_view key) const {
    std::vector<Section> values;
    for (const toml::node& item : list(key)) {
      require(item.is_table(), key, "a list of tables");
      values.emplace_back(*item.as_table());
    }
    return values;
  }

 private:
  const toml::node& node(std::string_view key) const {
    if (!has(key)) reject(table_.source(), fmt::format("the key \"{}\" is missing.", key));
    return *table_.get(key);
  }

  const toml::array& list(std::string_view key) const {
    require(node(key).is_array(), key, "a list");
    return *node(key).as_array();
  }

  const toml::table& table_;
};

// toml++ limits the nesting of values. Each dot in a key nests one more table, and there it would
// recurse until the stack overflows.
inline void refuse_deep_keys(const fs::path& path, std::string_view text) {
  constexpr int kMostDots = 1000;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    if (std::ranges::count(line, '.') > kMostDots) {
      throw CourseError(
          fmt::format("{}:{}: a line may have at most {} dots, so that no key is "
                      "nested too deeply.",
                      path.string(), number, kMostDots));
    }
  }
}

inline toml::table parse_toml(const fs::path& path) {
  const std::string text = normalize_text(read_file(path));
  refuse_deep_keys(path, text);
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    reject(error.source(), error.description());
  }
}

}  // namespace kernelcraft
