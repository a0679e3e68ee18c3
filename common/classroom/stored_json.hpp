#pragma once

// The JSON files that a grading folder cannot do without.

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace kernelcraft {

inline constexpr int kFolderSchema = 1;

inline std::string json_text(const Json& json) { return json_document(json, 1); }

// Leaves a file alone that would not change.
inline void update_file(const fs::path& file, const std::string& text) {
  if (!fs::exists(file) || read_file(file) != text) write_file(file, text);
}

inline void store_json(const fs::path& file, const Json& content) {
  Json json{{"schema", kFolderSchema}};
  json.update(content);
  update_file(file, json_text(json));
}

// What `read` makes of the file's content.
template <class Read>
auto load_json(const fs::path& file, const Read& read) try {
  const auto json = parse_stored_json(read_file(file));
  if (json.at("schema").get<int>() > kFolderSchema)
    throw CourseError(fmt::format("{} was written by a later Kernelcraft.", file.string()));
  return read(json);
} catch (const CourseError&) {
  throw;
} catch (const std::exception& error) {
  throw CourseError(
      fmt::format("{} is damaged ({}). Restore it, or remove it and grade every batch again.",
                  file.string(), printable(without_error_code(error.what()))));
}

}  // namespace kernelcraft
