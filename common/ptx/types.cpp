#include "ptx/types.hpp"

#include <unordered_map>

namespace sim {

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Kind;
  // Never destroyed: kernels may be launched from the destructors of a program's own statics.
  static const auto& types = *new std::unordered_map<std::string_view, Type>{
      {"b8", {Bits, 1}},           {"b16", {Bits, 2}},          {"b32", {Bits, 4}},
      {"b64", {Bits, 8}},          {"b128", {Bits, 16}},        {"pred", kPredicate},
      {"u8", {Unsigned, 1}},       {"u16", {Unsigned, 2}},      {"u32", {Unsigned, 4}},
      {"u64", {Unsigned, 8}},      {"s8", {Signed, 1}},         {"s16", {Signed, 2}},
      {"s32", {Signed, 4}},        {"s64", {Signed, 8}},        {"f32", {Real, 4}},
      {"f64", {Real, 8}},          {"f16", {F16, 2}},           {"f16x2", {F16, 4, true}},
      {"bf16", {Bf16, 2}},         {"bf16x2", {Bf16, 4, true}}, {"e4m3x2", {E4m3, 2, true}},
      {"e5m2x2", {E5m2, 2, true}}, {"tf32", {Tf32, 4}},
  };
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Space> space_named(std::string_view name) {
  if (name == "global") return Space::Global;
  if (name == "shared" || name == "shared::cta") return Space::Shared;
  if (name == "local") return Space::Local;
  if (name == "const") return Space::Constant;
  if (name == "param" || name == "param::entry" || name == "param::func") return Space::Parameter;
  if (name == "reg") return Space::Register;
  return std::nullopt;
}

}  // namespace sim
