#include "learner/remote/host.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr int kHostSchema = 1;

}  // namespace

void require_host_name(const std::string& name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           contains("._-@:%/+[]", std::string(1, static_cast<char>(letter)));
  };
  if (!name.empty() && !name.starts_with('-') && !contains(name, "@-") &&
      std::ranges::all_of(name, is_allowed))
    return;
  throw CourseError(fmt::format(
      "\"{}\" is not the name of a host. Write HOST or USER@HOST, and put a port, a key or any "
      "other option of ssh into ~/.ssh/config.",
      name));
}

std::optional<Host> read_host(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  try {
    const Json document = parse_stored_json(read_file(file));
    if (document.at("schema").get<int>() > kHostSchema)
      throw CourseError("it is from a later Kernelcraft");
    return Host{document.at("host"), document.at("prefix")};
  } catch (const std::exception& error) {
    throw CourseError(fmt::format("{} cannot be read: {}.\n./course remote --forget removes it.",
                                  file.string(), without_error_code(error.what())));
  }
}

void store_host(const fs::path& file, const Host& host) {
  require_host_name(host.name);
  write_file(
      file, json_document({{"schema", kHostSchema}, {"host", host.name}, {"prefix", host.prefix}}));
}

}  // namespace kernelcraft
