#include "sim/debugger/data_type.hpp"

#include <deque>
#include <map>

#include "ptx/text.hpp"

namespace sim::debug {
namespace {

using TypeNames = std::map<std::string, const DataType*>;

TypeNames built_in_types() {
  using enum DataType::Kind;
  TypeNames names;
  const auto add = [&](const DataType& type, std::initializer_list<const char*> synonyms = {}) {
    const DataType* kept = names[type.name] = &keep_type(type);
    for (const char* synonym : synonyms) names[synonym] = kept;
  };
  add({Opaque, "void"});
  add({Bool, "bool", 1});
  add({Char, "char", 1, true}, {"signed char", "int8_t"});
  add({Char, "unsigned char", 1}, {"uint8_t"});
  add({Integer, "short", 2, true}, {"short int", "int16_t"});
  add({Integer, "unsigned short", 2}, {"uint16_t"});
  add({Integer, "int", 4, true}, {"signed", "signed int", "int32_t"});
  add({Integer, "unsigned int", 4}, {"unsigned", "uint32_t"});
  add({Integer, "long", 8, true}, {"long int", "long long", "long long int", "int64_t"});
  add({Integer, "unsigned long", 8}, {"unsigned long long", "size_t", "uint64_t"});
  add({Real, "float", 4, true, kF32});
  add({Real, "double", 8, true, kF64});
  return names;
}

TypeNames& type_names() {
  static TypeNames& names = *new TypeNames(built_in_types());
  return names;
}

const DataType& derived_type(DataType::Kind kind, const DataType& element, u64 count, u64 bytes) {
  static auto& known = *new std::map<std::tuple<DataType::Kind, const DataType*, u64>, DataType>;
  const DataType type{.kind = kind, .bytes = bytes, .element = &element, .count = count};
  return known.try_emplace({kind, &element, count}, type).first->second;
}

}  // namespace

DataType& keep_type(DataType type) {
  static auto& all = *new std::deque<DataType>;
  return all.emplace_back(std::move(type));
}

const DataType& pointer_to(const DataType& target) {
  return derived_type(DataType::Kind::Pointer, target, 0, sizeof(u64));
}

const DataType& array_of(const DataType& element, u64 count) {
  return derived_type(DataType::Kind::Array, element, count, count * element.bytes);
}

const DataType& innermost_element(const DataType& type) {
  const DataType* part = &type;
  while (part->kind == DataType::Kind::Array) part = part->element;
  return *part;
}

void name_type(const std::string& name, const DataType& type) {
  type_names().try_emplace(name, &type);
}

const DataType* find_type(const std::string& name) {
  const auto found = type_names().find(name.starts_with("std::") ? name.substr(5) : name);
  return found == type_names().end() ? nullptr : found->second;
}

std::string spelling_of(const DataType& type, std::string declarator) {
  const DataType* part = &type;
  for (; part->element; part = part->element) {
    if (part->kind != DataType::Kind::Array) {
      declarator.insert(0, part->kind == DataType::Kind::Pointer ? "*" : "&");
    } else if (declarator.starts_with('*') || declarator.starts_with('&')) {
      declarator = text("(", declarator, ")[", part->count, "]");
    } else {
      declarator += text("[", part->count, "]");
    }
  }
  return declarator.empty() ? part->name : text(part->name, " ", declarator);
}

}  // namespace sim::debug
