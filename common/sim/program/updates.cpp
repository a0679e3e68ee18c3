#include "sim/program/updates.hpp"

#include "ptx/text.hpp"
#include "sim/program/float_formats.hpp"
#include "sim/program/numbers.hpp"

namespace sim {
namespace {

u64 update_floats(Update update, Type type, u64 old, u64 operand, bool flush) {
  if (type == kF64) return to_bits(from_bits<double>(old) + from_bits<double>(operand));
  if (type == kF32) {
    const auto tidy = [&](u64 bits) { return flush ? flush_subnormal(bits, kF32) : bits; };
    const float sum = from_bits<float>(tidy(old)) + from_bits<float>(tidy(operand));
    return std::isnan(sum) ? encode_float(sum, kF32) : tidy(to_bits(sum));
  }
  const Type element = type.element();
  u64 result = 0;
  for (u32 shift = 0; shift < type.bits(); shift += element.bits()) {
    const double a = decode_float(old >> shift, element);
    const double b = decode_float(operand >> shift, element);
    const double value = update == Update::Add ? add_for_narrowing(a, b)
                                               : extreme_of(a, b, update == Update::Max, false);
    result |= encode_float(value, element) << shift;
  }
  return result;
}

}  // namespace

void require_updatable(Update update, Type type) {
  const bool exchanges = update == Update::Exchange || update == Update::SwapIfEqual;
  const bool compares = update == Update::Min || update == Update::Max;
  if (type.bytes > sizeof(u64)
          ? !exchanges
          : !(type.is_integer() || update == Update::Add || (compares && type.is_half()))) {
    unsupported("this type is not implemented");
  }
}

u64 apply_any_update(Update update, Type type, Space space, u64 old, u64 operand, u64 replacement) {
  // The adder for global memory has no subnormal floats.
  if (!type.is_integer())
    return update_floats(update, type, old, operand, type == kF32 && space == Space::Global);
  switch (update) {
    case Update::Add:
      return old + operand;
    case Update::Inc:
      return old >= operand ? 0 : old + 1;
    case Update::Dec:
      return old == 0 || old > operand ? operand : old - 1;
    case Update::Min:
      return number_in(operand, type) < number_in(old, type) ? operand : old;
    case Update::Max:
      return number_in(operand, type) > number_in(old, type) ? operand : old;
    case Update::And:
      return old & operand;
    case Update::Or:
      return old | operand;
    case Update::Xor:
      return old ^ operand;
    case Update::Exchange:
      return operand;
    default:
      return old == operand ? replacement : old;
  }
}

}  // namespace sim
