// PTX's fundamental types and state spaces.
#pragma once

#include <optional>
#include <string_view>

#include "ptx/basics.hpp"

namespace sim {

struct Type {
  enum class Kind : u8 { Bits, Unsigned, Signed, Predicate, Real, F16, Bf16, Tf32, E4m3, E5m2 };

  Kind kind = Kind::Bits;
  u8 bytes = 0;
  bool pair = false;  ///< Two values packed together, as in f16x2.

  bool is_integer() const { return kind <= Kind::Signed; }
  bool is_signed() const { return kind == Kind::Signed; }
  bool is_predicate() const { return kind == Kind::Predicate; }
  bool is_real() const { return kind == Kind::Real; }
  bool is_half() const { return kind == Kind::F16 || kind == Kind::Bf16; }
  u32 bits() const { return bytes * 8U; }
  Type element() const { return {kind, static_cast<u8>(pair ? bytes / 2 : bytes)}; }
  auto operator<=>(const Type&) const = default;
};

constexpr Type kPredicate{Type::Kind::Predicate, 1};
constexpr Type kB32{Type::Kind::Bits, 4};
constexpr Type kB64{Type::Kind::Bits, 8};
constexpr Type kF32{Type::Kind::Real, 4};
constexpr Type kF64{Type::Kind::Real, 8};

enum class Space : u8 { Generic, Global, Shared, Local, Constant, Parameter, Register };

/// Names are given without their dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);

}  // namespace sim
