#pragma once

// One type of JSON, read and written in one place: each further one adds seconds to the first
// build.

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace kernelcraft {

using Json = nlohmann::ordered_json;

// Throws Json::exception if it is no JSON.
Json parse_json(std::string_view text);

// The same for a file that a person or a crash may have changed. Copying a value recurses, so deep
// nesting is refused, with std::invalid_argument.
Json parse_stored_json(std::string_view bytes);
inline constexpr int kDeepestJson = 100;

// In both, bytes that are not UTF-8 become U+FFFD. A line has no newline, and a document ends in
// one.
std::string json_line(const Json& json);
std::string json_document(const Json& json, int indent = 2);

}  // namespace kernelcraft
