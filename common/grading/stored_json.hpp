#pragma once

// The JSON files that a grading folder cannot do without.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kernelcraft {

using StoredJson = nlohmann::ordered_json;

inline constexpr int kFolderSchema = 1;

// Names in a download need not be UTF-8.
inline std::string json_text(const StoredJson& json) {
  return json.dump(1, ' ', false, StoredJson::error_handler_t::replace) + "\n";
}

// Leaves a file alone that would not change.
inline void update_file(const fs::path& file, const std::string& text) {
  if (!fs::exists(file) || read_file(file) != text) write_file(file, text);
}

inline void store_json(const fs::path& file, const StoredJson& content) {
  StoredJson json{{"schema", kFolderSchema}};
  json.update(content);
  update_file(file, json_text(json));
}

// What `read` makes of the file's content.
template <class Read>
auto load_json(const fs::path& file, const Read& read) try {
  const StoredJson json = StoredJson::parse(normalize_text(read_file(file)));
  if (json.at("schema").get<int>() > kFolderSchema)
    throw CourseError(fmt::format("{} was written by a later Kernelcraft.", file.string()));
  return read(json);
} catch (const StoredJson::exception& error) {
  throw CourseError(
      fmt::format("{} is damaged ({}). Restore it, or remove it and grade every batch again.",
                  file.string(), printable(without_error_code(error.what()))));
}

}  // namespace kernelcraft
