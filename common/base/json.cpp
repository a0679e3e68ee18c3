#include "base/json.hpp"

#include <stdexcept>

#include "base/text.hpp"

namespace kernelcraft {

Json parse_json(std::string_view text) { return Json::parse(text); }

Json parse_stored_json(std::string_view bytes) {
  const std::string text = normalize_text(bytes);
  return Json::parse(std::string_view(text), [](int depth, Json::parse_event_t, Json&) {
    if (depth <= kDeepestJson) return true;
    throw std::invalid_argument("it is nested over " + std::to_string(kDeepestJson) + " deep");
  });
}

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_document(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace kernelcraft
