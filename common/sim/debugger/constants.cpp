#include "sim/debugger/constants.hpp"

#include <regex>

#include "sim/debugger/source.hpp"

namespace sim::debug {
namespace {

constexpr std::size_t kLongestDefinition = 300;

using Constants = std::map<std::string, std::optional<Constant>>;

Constants read_constants() {
  const std::regex macro(R"(\s*#\s*define\s+(\w+)\s+(.+?)\s*(?:/[/*].*)?)");
  const std::regex variable(
      R"((?:(?:static|inline|__device__) )*(?:(?:constexpr|const) )+([\w: ]+?) (\w+) ?= ?([^;]+);.*)");
  Constants constants;
  const auto add = [&](const std::string& name, const Constant& constant) {
    std::optional<Constant>& known = constants.try_emplace(name, constant).first->second;
    if (known != constant) known.reset();
  };
  for (const std::string& path : users_files()) {
    for (const std::string& line : lines_of(path)) {
      std::smatch parts;
      if (line.size() > kLongestDefinition) continue;
      if (std::regex_match(line, parts, macro)) add(parts[1], {nullptr, parts[2]});
      if (!std::regex_match(line, parts, variable)) continue;
      const DataType* type = find_type(parts[1]);
      if (type ? type->is_number() : parts[1] == "auto") add(parts[2], {type, parts[3]});
    }
  }
  return constants;
}

}  // namespace

std::optional<Constant> find_constant(const std::string& name) {
  static const Constants& constants = *new Constants(read_constants());
  const auto found = constants.find(name.substr(name.rfind(':') + 1));
  return found == constants.end() ? std::nullopt : found->second;
}

}  // namespace sim::debug
