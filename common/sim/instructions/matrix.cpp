// wmma, mma and movmatrix: instructions on matrices that are spread over a warp's registers.
#include "sim/instructions/families.hpp"
#include "sim/instructions/matrix_memory.hpp"
#include "sim/instructions/matrix_registers.hpp"
#include "sim/machine/collective.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

void multiply_add(Warp& warp, const Instruction& self, LaneMask) {
  if (warp.device.skips_matrix_values) return;
  const Product& product = *std::any_cast<Product>(&self.detail);
  const Slot *a = self.in.data(), *b = a + product.a.registers, *c = b + product.b.registers;
  const Cells d = multiply(product, gather(warp, product.a, a), gather(warp, product.b, b),
                           gather(warp, product.c, c), warp.device.model.capability);
  if (warp.holds_undefined) {
    UndefinedCells undefined(product);
    undefined.add_registers(warp, product.a, a);
    undefined.add_registers(warp, product.b, b);
    undefined.add_registers(warp, product.c, c);
    undefined.mark_result(warp, self.out.data());
  }
  scatter(warp, product.d, self.out.data(), d);
  warp.counters(self).matrix_multiply_adds += d.size() * product.a.columns;
}

void decode_product(Decoder& d, bool is_wmma) {
  // The registers of wmma hold the same cells whichever way the matrix lay in memory.
  const u32 a_layout = d.take_one({"row", "col"}), b_layout = d.take_one({"row", "col"});
  if (!is_wmma && (a_layout != 0 || b_layout != 1)) unsupported("this layout is not implemented");
  const MatrixShape shape = take_matrix_shape(d);
  std::vector<ElementType> types;  // Of D, A, B and C.
  while (const auto type = take_element_type(d)) types.push_back(*type);
  constexpr ElementType kHalf{Type::Kind::F16, 16};
  if (types.size() == 2) types = std::vector{types[0], kHalf, kHalf, types[1]};
  if (types.size() != 4) unsupported("this type is not implemented");

  Product product{{MatrixRole::A, shape, types[1], is_wmma},
                  {MatrixRole::B, shape, types[2], is_wmma},
                  {MatrixRole::C, shape, types[3], is_wmma},
                  {MatrixRole::C, shape, types[0], is_wmma}};
  product.saturates = types[0].is_integer() && d.take("satfinite");
  if (d.take("popc")) product.counts_differences = d.take_one({"and", "xor"}) == 1;
  product.rounding = static_cast<Rounding>(d.take_any({"rn", "rz", "rm", "rp"}).value_or(0));
  product.summed_at_once = types[1].bits < 32 ? 16 : is_wmma ? 4 : 8;
  bind_fragment_output(d, product.d);
  for (const Fragment* input : {&product.a, &product.b, &product.c}) bind_fragment_input(d, *input);
  d.instruction.detail = std::move(product);
  run_together<multiply_add>(d.instruction);
}

void take_alignment(Decoder& d) {
  d.take_one({"sync"});
  d.take("aligned");
}

void decode_wmma(Decoder& d) {
  take_alignment(d);
  if (d.take("load")) return decode_wmma_load(d);
  if (d.take("store")) return decode_wmma_store(d);
  d.take_one({"mma"});
  decode_product(d, true);
}

void decode_mma(Decoder& d) {
  take_alignment(d);
  if (!d.take_starting_with({"sp"}).empty()) unsupported("sparse matrices are not implemented");
  decode_product(d, false);
}

/// Of 8 by 8 halves, a lane holds two neighbours in a row.
void transpose(Warp& warp, const Instruction& self, LaneMask) {
  const Row source = warp.row(self.in[0]);
  const LaneMask undefined_sources = warp.frame->undefined_lanes(self.in[0]);
  LaneMask undefined = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int column = lane / 4, upper = lane % 4 * 8 + column / 2, lower = upper + 4;
    const auto half_of = [&](int other) { return source[other] >> column % 2 * 16 & 0xffff; };
    warp.result(self.out[0])[lane] = half_of(lower) << 16 | half_of(upper);
    undefined |= LaneMask{has_lane(undefined_sources, upper) && has_lane(undefined_sources, lower)}
                 << lane;
  }
  warp.frame->set_undefined(self.out[0], kAllLanes, undefined,
                            undefined != 0 ? warp.frame->origins[self.in[0]] : nullptr);
}

void decode_movmatrix(Decoder& d) {
  take_alignment(d);
  for (const char* modifier : {"m8n8", "trans", "b16"}) d.take_one({modifier});
  d.output();
  d.input(kB32);
  run_together<transpose>(d.instruction);
}

}  // namespace

void add_matrix_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({{"wmma", decode_wmma},
                      {"mma", decode_mma},
                      {"ldmatrix", decode_ldmatrix},
                      {"stmatrix", decode_stmatrix},
                      {"movmatrix", decode_movmatrix}});
}

}  // namespace sim
