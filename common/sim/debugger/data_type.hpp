// The types of the source. Typedefs and qualifiers are looked through, and no type is ever freed.
#pragma once

#include <string>
#include <vector>

#include "ptx/types.hpp"

namespace sim::debug {

struct DataType {
  enum class Kind : u8 {
    Opaque,
    Bool,
    Char,
    Integer,
    Enum,
    Real,
    Pointer,
    Reference,
    Array,
    Struct
  };

  struct Member {
    std::string name;  ///< Empty for a base class, and for an anonymous struct or union.
    const DataType* type;
    u64 offset = 0;
    u32 first_bit = 0, bits = 0;  ///< Of a bit field.
  };

  bool is_integral() const { return kind >= Kind::Bool && kind <= Kind::Enum; }
  bool is_number() const { return is_integral() || kind == Kind::Real; }
  bool is_aggregate() const { return kind >= Kind::Array; }

  Kind kind = Kind::Opaque;
  std::string name = {};  ///< Empty where it follows from `element`.
  u64 bytes = 0;
  bool is_signed = false;
  Type format = {};  ///< Of a floating-point number.
  const DataType* element = nullptr;
  u64 count = 0;
  std::vector<Member> members = {};
  std::vector<std::pair<std::string, i64>> enumerators = {};
};

DataType& keep_type(DataType type);
const DataType& pointer_to(const DataType& target);
const DataType& array_of(const DataType& element, u64 count);
/// What is left of an array without all its dimensions.
const DataType& innermost_element(const DataType& type);

/// Makes the type known to casts. The first of a name wins.
void name_type(const std::string& name, const DataType& type);
/// A built-in type in its usual spelling, or one of the program's. Null if there is none.
const DataType* find_type(const std::string& name);

/// As in a declaration of `declarator`, if there is one.
std::string spelling_of(const DataType& type, std::string declarator = {});

}  // namespace sim::debug
