#include "sim/debugger/format.hpp"

#include <charconv>

#include "ptx/text.hpp"

namespace sim::debug {
namespace {

constexpr u64 kShortestRepeat = 10;
constexpr u64 kMostBytesCompared = 1 << 22;

template <class... Arguments>
std::string digits_of(Arguments... arguments) {
  char digits[72];
  return {digits, std::to_chars(digits, std::end(digits), arguments...).ptr};
}

std::string character(const Value& value) {
  const auto code = static_cast<i64>(bits_of(value));
  if (code < ' ' || code > '~') return text(code);
  return text(code, " '", std::string(1, static_cast<char>(code)), "'");
}

std::string number_text(const Value& value) {
  const DataType& type = *value.type;
  const u64 bits = bits_of(value);
  if (type.kind == DataType::Kind::Real) {
    const double number = real_of(value);
    return type.bytes == sizeof(double) ? digits_of(number) : digits_of(static_cast<float>(number));
  }
  if (type.kind == DataType::Kind::Bool && bits <= 1) return bits == 0 ? "false" : "true";
  // In a kernel, an unsigned char is far more often a pixel than a letter.
  if (type.name == "char") return character(value);
  for (const auto& [name, number] : type.enumerators) {
    if (static_cast<u64>(number) == bits) return name;
  }
  return type.is_signed ? text(static_cast<i64>(bits)) : text(bits);
}

std::string lettered_text(const Value& value, char letter) {
  const u64 width = 8 * value.type->bytes;
  const u64 bits = bits_of(value) & low_bits(width);
  if (letter == 'x') return text(Hex{bits});
  if (letter == 't') return digits_of(bits, 2);
  if (letter == 'c') return character(converted(value, *find_type("char")));
  if (letter == 'f') return number_text(value);
  if (value.type->kind == DataType::Kind::Real)
    return number_text(converted(value, *find_type("long")));
  if (letter == 'u') return text(bits);
  return text(static_cast<i64>(bits << (64 - width)) >> (64 - width));
}

class Formatter {
 public:
  Formatter(const Memory& memory, Format format) : memory_(memory), format_(format) {}

  std::string any(const Value& value, bool is_outermost = false) {
    const DataType& type = *value.type;
    if (value.absence) return text("<", value.absence, ">");
    if (type.is_aggregate() && format_.brief) return "...";
    if (type.kind == DataType::Kind::Array) return array(value, is_outermost);
    if (type.kind == DataType::Kind::Struct) return structure(value);
    if (type.kind == DataType::Kind::Opaque) return text("<", type.name, ">");
    --elements_left_;
    const Value scalar = loaded(value, memory_);
    if (quality_of(scalar) == Quality::OutOfBounds) return "<out of bounds>";
    if (quality_of(scalar) == Quality::Undefined) return "<undefined>";
    if (format_.letter != 0) return lettered_text(scalar, format_.letter);
    if (type.is_number()) return number_text(scalar);
    const Hex address{bits_of(scalar)};
    if (format_.brief || !is_outermost) return text(address);
    return text("(", spelling_of(type), ") ", address, whereabouts(address.value, *type.element));
  }

 private:
  std::string whereabouts(u64 address, const DataType& element) const {
    if (address == 0 || element.name == "function") return "";
    const Space space = space_of(address);
    if (space == Space::Local) return " <in local memory>";
    if (space == Space::Parameter) return " <in the kernel's parameters>";
    const std::optional<Allocation> whole = memory_.allocation_at(address);
    if (!whole || address - whole->start >= whole->bytes) return " <in no allocation>";
    const u64 offset = address - whole->start;
    const u64 step = element.bytes != 0 && offset % element.bytes == 0 ? element.bytes : 1;
    const std::string unnamed = space == Space::Shared ? "shared memory" : "global memory";
    return text(step == element.bytes ? " <element " : " <byte ", offset / step, " of ",
                whole->bytes / step, " in ", whole->name.empty() ? unnamed : whole->name, ">");
  }

  /// How many elements from this one on look the same.
  u64 repeats(const Value& array, u64 first) {
    if (array.type->element->bytes > kMostBytesCompared) return 1;
    const auto contents = [&](u64 index) {
      Contents seen = loaded(element_of(array, index), memory_).contents;
      for (std::size_t at = 0; at < seen.bytes.size(); ++at) {
        if (seen.quality[at] != Quality::Defined) seen.bytes[at] = 0;
      }
      bytes_compared_ += std::max<u64>(seen.bytes.size(), sizeof(int));
      return seen;
    };
    const Contents model = contents(first);
    u64 end = first + 1;
    while (end < array.type->count && bytes_compared_ < kMostBytesCompared &&
           contents(end) == model)
      ++end;
    return end - first;
  }

  std::string array(const Value& value, bool is_outermost) {
    const bool has_rows = is_outermost && value.type->element->kind == DataType::Kind::Array;
    std::string result = "{";
    for (u64 index = 0; index < value.type->count;) {
      if (index > 0) result += has_rows ? "," : ", ";
      if (has_rows) result += "\n  ";
      if (elements_left_ <= 0) return text(result, "... ", value.type->count - index, " more}");
      const u64 count = repeats(value, index);
      const i64 before = elements_left_;
      result += any(element_of(value, index));
      elements_left_ = std::min(elements_left_, before - 1);
      if (count >= kShortestRepeat) result += text(" <repeats ", count, " times>");
      index += count >= kShortestRepeat ? count : 1;
    }
    return result + "}";
  }

  std::string structure(const Value& value) {
    std::string result;
    for (const DataType::Member& member : value.type->members) {
      if (!result.empty()) result += ", ";
      if (!member.name.empty()) result += member.name + " = ";
      // References may lead in a circle.
      const bool is_reference = member.type->kind == DataType::Kind::Reference;
      const Value part = member_of(value, member, memory_);
      result += is_reference && part.type->is_aggregate() ? "..." : any(part);
    }
    return text("{", result, "}");
  }

  const Memory& memory_;
  Format format_;
  i64 elements_left_ = format_.most_elements;
  u64 bytes_compared_ = 0;
};

}  // namespace

std::string formatted(const Value& value, const Memory& memory, Format format) {
  return Formatter(memory, format).any(value, true);
}

}  // namespace sim::debug
