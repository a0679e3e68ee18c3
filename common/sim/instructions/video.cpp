// The video instructions: arithmetic on the bytes or halves of a register.
#include <algorithm>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/program/comparison.hpp"

namespace sim {
namespace {

enum class Operation : u8 {
  Add,
  Subtract,
  Average,
  Distance,
  Minimum,
  Maximum,
  ShiftLeft,
  ShiftRight,
  Compare
};

/// Where a value lies in the 64 bits of both inputs, with the first one's below.
struct VideoField {
  u32 shift;
  Type type;

  i64 of(u64 inputs) const { return static_cast<i64>(extend(inputs >> shift, type)); }
};

struct VideoForm {
  struct Part {
    VideoField a, b;
    u32 shift;  ///< In the result.
  };

  Operation operation;
  u32 detail = 0;  ///< The outcomes of a comparison; for a shift, whether its count wraps.
  Type result = {};
  bool saturates = false;
  std::optional<Operation> with_third = {};  ///< Without, the third input fills the other parts.
  std::vector<Part> parts = {};
};

i64 apply(Operation operation, i64 a, i64 b, u32 detail) {
  switch (operation) {
    case Operation::Add:
      return a + b;
    case Operation::Subtract:
      return a - b;
    case Operation::Average:
      return (a + b + (a + b >= 0)) >> 1;
    case Operation::Distance:
      return std::abs(a - b);
    case Operation::Minimum:
      return std::min(a, b);
    case Operation::Maximum:
      return std::max(a, b);
    case Operation::Compare:
      return holds(detail, a, b);
    default:
      const i64 count = detail != 0 ? b % 32 : std::min<i64>(b, 32);
      return operation == Operation::ShiftLeft ? a << count : a >> count;
  }
}

void compute(Warp& warp, const Instruction& self, LaneMask lanes) {
  const VideoForm& form = *std::any_cast<VideoForm>(&self.detail);
  for (const int lane : Lanes{lanes}) {
    const u64 inputs =
        warp.row(self.in[1])[lane] << 32 | static_cast<u32>(warp.row(self.in[0])[lane]);
    auto result = static_cast<i64>(extend(warp.row(self.in[2])[lane], {form.result.kind, 4}));
    for (const VideoForm::Part& part : form.parts) {
      i64 value = apply(form.operation, part.a.of(inputs), part.b.of(inputs), form.detail);
      if (form.saturates) value = static_cast<i64>(clamp_to(value, form.result));
      const auto field = static_cast<i64>(low_bits(form.result.bits()) << part.shift);
      result = form.with_third ? apply(*form.with_third, value, result, 0)
                               : (result & ~field) | (value << part.shift & field);
    }
    warp.result(self.out[0])[lane] = result;
  }
}

/// Takes the types and options, and returns the types of the first two inputs.
std::pair<Type, Type> take_form(Decoder& d, VideoForm& form, u8 bytes) {
  const bool compares = form.operation == Operation::Compare;
  form.result = {compares ? Type::Kind::Unsigned : take_integer_type(d).kind, bytes};
  const Type a{take_integer_type(d).kind, bytes}, b{take_integer_type(d).kind, bytes};
  if (compares) form.detail = 1 + d.take_one({"lt", "eq", "le", "gt", "ne", "ge"});
  if (d.take("add")) form.with_third = Operation::Add;
  return {a, b};
}

/// The numbers in a selector such as "b3210", lowest part first.
std::vector<u32> numbers_in(std::string_view selector, std::string_view otherwise, u32 limit) {
  if (selector.empty()) selector = otherwise;
  std::vector<u32> numbers;
  for (std::size_t at = selector.size(); at-- > 1;) numbers.push_back(selector[at] - '0');
  if (numbers.empty() || std::ranges::max(numbers) >= limit)
    unsupported("its selector is not known");
  return numbers;
}

u32 sum_of_distances(u32 a, u32 b, u32 sum) {
  for (u32 shift = 0; shift < 32; shift += 8) {
    sum += std::abs(static_cast<int>(a >> shift & 0xff) - static_cast<int>(b >> shift & 0xff));
  }
  return sum;
}

template <Operation kOperation, u32 kParts>
void decode_packed_video(Decoder& d) {
  constexpr u32 kBits = 32 / kParts;
  constexpr std::string_view kFirst = kParts == 4 ? "b3210" : "h10",
                             kSecond = kParts == 4 ? "b7654" : "h32";
  VideoForm form{kOperation};
  const auto [a, b] = take_form(d, form, kBits / 8);
  form.saturates = d.take("sat");
  const std::string_view mask = d.selected_output(), first = d.selected_input(),
                         second = d.selected_input();
  d.input(kB32);
  const std::vector<u32> from_a = numbers_in(first, kFirst, 2 * kParts),
                         from_b = numbers_in(second, kSecond, 2 * kParts);
  if (from_a.size() != kParts || from_b.size() != kParts) unsupported("its selector is not known");
  for (const u32 part : numbers_in(mask, kFirst, kParts)) {
    form.parts.push_back({{from_a[part] * kBits, a}, {from_b[part] * kBits, b}, part * kBits});
  }
  // Block matching spends its time in __vsadu4.
  const bool is_plain_sum = kOperation == Operation::Distance && kParts == 4 && form.with_third &&
                            !a.is_signed() && !b.is_signed() && mask.empty() && first.empty() &&
                            second.empty();
  d.instruction.run =
      is_plain_sum
          ? lanewise_handler([](u32 x, u32 y, u32 sum) { return sum_of_distances(x, y, sum); })
          : compute;
  d.instruction.detail = std::move(form);
  count_as_packed(d.instruction);
}

VideoField take_field(Decoder& d, Type type, u32 shift) {
  const std::string_view selector = d.selected_input();
  if (selector.empty()) return {shift, type};
  type.bytes = selector[0] == 'b' ? 1 : 2;
  return {shift + numbers_in(selector, {}, 4 / type.bytes)[0] * type.bits(), type};
}

template <Operation kOperation>
void decode_scalar(Decoder& d) {
  VideoForm form{kOperation};
  const auto [a, b] = take_form(d, form, 4);
  if (kOperation == Operation::ShiftLeft || kOperation == Operation::ShiftRight)
    form.detail = d.take_one({"clamp", "wrap"});
  d.output();
  form.parts.push_back({take_field(d, a, 0), take_field(d, b, 32), 0});
  form.with_third ? d.input(kB32) : d.add_constant_input(0);
  d.instruction.detail = std::move(form);
  d.instruction.run = compute;
}

}  // namespace

void add_video_opcodes(Opcodes& opcodes) {
  using enum Operation;
  opcodes.integer.insert({
      {"vadd", decode_scalar<Add>},
      {"vadd2", decode_packed_video<Add, 2>},
      {"vadd4", decode_packed_video<Add, 4>},
      {"vsub", decode_scalar<Subtract>},
      {"vsub2", decode_packed_video<Subtract, 2>},
      {"vsub4", decode_packed_video<Subtract, 4>},
      {"vabsdiff", decode_scalar<Distance>},
      {"vabsdiff2", decode_packed_video<Distance, 2>},
      {"vabsdiff4", decode_packed_video<Distance, 4>},
      {"vmin", decode_scalar<Minimum>},
      {"vmin2", decode_packed_video<Minimum, 2>},
      {"vmin4", decode_packed_video<Minimum, 4>},
      {"vmax", decode_scalar<Maximum>},
      {"vmax2", decode_packed_video<Maximum, 2>},
      {"vmax4", decode_packed_video<Maximum, 4>},
      {"vset", decode_scalar<Compare>},
      {"vset2", decode_packed_video<Compare, 2>},
      {"vset4", decode_packed_video<Compare, 4>},
      {"vavrg2", decode_packed_video<Average, 2>},
      {"vavrg4", decode_packed_video<Average, 4>},
      {"vshl", decode_scalar<ShiftLeft>},
      {"vshr", decode_scalar<ShiftRight>},
  });
}

}  // namespace sim
