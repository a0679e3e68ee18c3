#include "sim/memory/declarations.hpp"

#include <charconv>
#include <cstdio>
#include <numeric>

#include "ptx/text.hpp"

namespace sim {
namespace {

/// The outermost dimension is left out of `inner`, since only that index can be out of range.
std::string subscripts(i64 offset, u64 element_bytes, const std::vector<u64>& inner) {
  const auto divide = [](i64& number, u64 by) {
    const auto divisor = static_cast<i64>(by);
    const i64 remainder = (number % divisor + divisor) % divisor;
    number = (number - remainder) / divisor;
    return remainder;
  };
  divide(offset, element_bytes);
  std::string result;
  for (std::size_t axis = inner.size(); axis-- > 0;) {
    result.insert(0, text("[", divide(offset, inner[axis]), "]"));
  }
  return text("[", offset, "]", result);
}

/// Without iostreams, whose locales clash between the program's C++ library and the simulator's.
void append_variables(std::string& to, const std::filesystem::path& path) {
  std::FILE* const file = std::fopen(path.c_str(), "r");
  if (!file) return;
  for (std::array<char, 4096> line{}; std::fgets(line.data(), line.size(), file);) {
    if (std::strstr(line.data(), "__var_used__")) to += line.data();
  }
  std::fclose(file);
}

}  // namespace

std::vector<u64> Declarations::dimensions_of(const std::string& symbol) {
  if (!text_) {
    text_.emplace();
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
      if (entry.path().extension() == ".gpu") append_variables(*text_, entry.path());
    }
  }
  std::vector<u64> dimensions;
  const std::size_t name = text_->find(text(" ", symbol, "["));
  if (name == std::string::npos) return dimensions;
  const char* const end = text_->data() + text_->size();
  for (const char* at = text_->data() + name + 1 + symbol.size(); *at == '[';) {
    u64 length = 0;
    at = std::from_chars(at + 1, end, length).ptr;
    if (length == 0 || *at++ != ']') return {};
    dimensions.push_back(length);
  }
  return dimensions;
}

std::string Declarations::variable_element(const std::string& symbol, u64 bytes, i64 offset) {
  if (symbol.empty()) return "";
  const std::vector<u64> dimensions = dimensions_of(symbol);
  const u64 count = std::reduce(dimensions.begin(), dimensions.end(), u64{1}, std::multiplies{});
  if (dimensions.empty() || count == 0 || count > bytes) return "";
  return readable_name(symbol) +
         subscripts(offset, bytes / count, {dimensions.begin() + 1, dimensions.end()});
}

std::string Declarations::element_of(const Region::Part& variable, i64 offset) {
  return variable_element(variable.symbol, variable.size, offset);
}

std::string Declarations::element_of(const Region& region, i64 offset) {
  if (!region.buffer) return variable_element(region.symbol, region.size, offset);
  const TestBuffer& buffer = *region.buffer;
  std::vector<u64> inner;
  if (buffer.row_elements != 0) inner.push_back(buffer.row_elements);
  return buffer.name + subscripts(offset, buffer.element_bytes, inner);
}

}  // namespace sim
