// wgmma and setmaxnreg: the instructions of a warpgroup.
//
// A product is computed as soon as all four warps have issued it. The checks then treat its
// registers and its tiles as in use until a wait covers it.
#include <algorithm>

#include "sim/instructions/families.hpp"
#include "sim/instructions/matrix_descriptor.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/collective.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

constexpr u32 kWarpRows = 16;
constexpr u32 kDepthBits = 256;
constexpr u32 kMaxColumns = 256;

/// The instruction's inputs are A's registers or its descriptor, B's descriptor, and scale-d.
struct WgmmaForm {
  Product product;   ///< One warp's 16 rows.
  Instruction read;  ///< Stands for the accesses to shared memory.
  bool a_in_registers = false;
  bool negates = false;
  bool transposes_a = false, transposes_b = false;
};

bool accumulates(Warp& warp, Slot scale) {
  require_defined(warp, scale, kAllLanes, "decides a branch");
  const LaneMask lanes = warp.predicate(scale);
  if (lanes != 0 && lanes != kAllLanes) unsupported("a wgmma whose scale-d differs within a warp");
  return lanes != 0;
}

void multiply_rows(Warp& warp, const Instruction& self, const WgmmaForm& form,
                   const std::optional<SharedFactor>& shared_a, const SharedFactor& shared_b) {
  const Product& product = form.product;
  const bool adds = accumulates(warp, self.in.back());
  issue_wgmma(warp, self.out, {self.in.data(), shared_a ? 0 : product.a.registers},
              product.d.columns, adds);
  warp.device.observers.tell(&Observer::lanes_met, warp, kAllLanes);

  UndefinedCells undefined(product);
  const u32 first_row = warp.index % kWarpgroupWarps * kWarpRows;
  Cells a = shared_a ? shared_a->read(warp, first_row, form.read, undefined)
                     : gather(warp, product.a, self.in.data());
  const Cells b = shared_b.read(warp, 0, form.read, undefined);
  const Cells c = adds ? gather(warp, product.c, self.out.data()) : Cells(product.c.cells.size());
  if (!shared_a) undefined.add_registers(warp, product.a, self.in.data());
  if (adds) undefined.add_registers(warp, product.c, self.out.data());
  for (u64& bits : a) bits ^= u64{form.negates} << (product.a.element.bits - 1);

  scatter(warp, product.d, self.out.data(),
          multiply(product, a, b, c, warp.device.model.capability));
  undefined.mark_result(warp, self.out.data());
  warp.counters(self).matrix_multiply_adds += c.size() * product.a.columns;
  // A cell takes about as long as an instruction.
  warp.block.watchdog.steps += c.size();
  warp.device.steps += c.size();
}

void warpgroup_multiply_add(Warp& warp, const Instruction& self, LaneMask lanes) {
  if (!arrive_in_warpgroup(warp, self, lanes)) return;
  const WgmmaForm& form = *std::any_cast<WgmmaForm>(&self.detail);
  Warpgroup& group = warpgroup_of(warp);
  if (warp.device.skips_matrix_values) return group.release();
  if (group.agent == kNoAgent)
    group.agent = warp.device.timeline.add_agent(group.warps[0]->first_thread, AgentKind::Wgmma);
  warp.device.observers.tell(&Observer::shared_memory_opened, warp.block);

  std::optional<SharedFactor> a;
  if (!form.a_in_registers) a.emplace(group, self.in[0], form.product.a, form.transposes_a);
  const SharedFactor b(group, self.in[self.in.size() - 2], form.product.b, form.transposes_b);
  for (Warp* member : group.warps) multiply_rows(*member, self, form, a, b);
  group.release();
}

void fence_registers(Warp& warp, const Instruction&, LaneMask) { ++warp.wgmma.fences; }

void commit_wgmma_group(Warp& warp, const Instruction&, LaneMask) {
  warp.wgmma.groups.push_back({warp.wgmma.issued, warp.device.timeline.tick()});
}

/// One warp's wait frees the tiles for its whole warpgroup: CUTLASS has one thread release a stage.
void wait_for_wgmma_groups(Warp& warp, const Instruction& self, LaneMask lanes) {
  std::vector<WgmmaQueue::Group>& groups = warp.wgmma.groups;
  const u64 left = static_cast<u32>(warp.row(self.in[0])[0]);
  if (groups.size() <= left) return;
  const auto end = groups.end() - static_cast<std::ptrdiff_t>(left);
  warp.wgmma.completed = end[-1].last;
  if (const ThreadId agent = warpgroup_of(warp).agent; agent != kNoAgent)
    warp.await_agent(lanes, agent, end[-1].committed);
  groups.erase(groups.begin(), end);
}

Product take_product(Decoder& d) {
  if (!d.take_starting_with({"sp"}).empty()) unsupported("sparse matrices are not implemented");
  std::vector<ElementType> types;  // Of D, A and B.
  while (const auto type = take_element_type(d)) types.push_back(*type);
  if (types.size() != 3 || types[1].bits != types[2].bits || types[1].bits < 8 ||
      types[1].bits > 32 || types[0].bits < 16 || types[0].bits > 32) {
    unsupported("this type is not implemented");
  }
  if (types[1].bits == 8 && !types[1].is_integer())
    unsupported("8-bit floats are not implemented, as the hardware sums them with fewer bits");

  const u32 depth = kDepthBits / types[1].bits;
  for (u32 columns = 8; columns <= kMaxColumns; columns += 8) {
    if (!d.take(text("m64n", columns, "k", depth))) continue;
    const MatrixShape shape{kWarpRows, columns, depth};
    const Fragment sums(MatrixRole::C, shape, types[0], false);
    return {.a = {MatrixRole::A, shape, types[1], false},
            .b = {MatrixRole::B, shape, types[2], false},
            .c = sums,
            .d = sums,
            .saturates = types[0].is_integer() && d.take("satfinite"),
            .summed_at_once = depth};
  }
  unsupported("this shape is not implemented");
}

/// True for an immediate operand that is `special`, and false for one that is `usual`.
bool take_option(Decoder& d, i32 usual, i32 special) {
  const ptx::Operand& operand = d.take_operand();
  const auto value = static_cast<i32>(operand.literal.bits);
  if (operand.kind != ptx::Operand::Kind::Literal || (value != usual && value != special))
    unsupported("an operand must be ", usual, " or ", special);
  return value == special;
}

void decode_warpgroup_product(Decoder& d) {
  Instruction& instruction = d.instruction;
  WgmmaForm form{take_product(d), implied_access(instruction, Space::Shared, 16, kAsync)};
  form.read.site = instruction.site;
  const Fragment& a = form.product.a;
  bind_fragment_output(d, form.product.d);
  form.a_in_registers = !d.peek_operand().items.empty();
  form.a_in_registers ? bind_fragment_input(d, a) : d.input(kB64);
  d.input(kB64);
  if (d.peek_operand().kind == ptx::Operand::Kind::Literal) {
    d.add_constant_input(take_option(d, 0, 1) ? kAllLanes : 0);
  } else {
    d.input(kPredicate);
  }
  if (!a.element.is_integer()) {
    const bool negates_a = take_option(d, 1, -1), negates_b = take_option(d, 1, -1);
    form.negates = negates_a != negates_b;
  }
  if (a.element.bits == 16) {
    form.transposes_a = !form.a_in_registers && take_option(d, 0, 1);
    form.transposes_b = take_option(d, 0, 1);
  }
  instruction.detail = std::move(form);
  instruction.flow = Flow::Waits;
  instruction.run = warpgroup_multiply_add;
}

void take_warpgroup_alignment(Decoder& d) {
  for (const char* modifier : {"sync", "aligned"}) d.take_one({modifier});
}

void decode_wgmma(Decoder& d) {
  take_warpgroup_alignment(d);
  if (d.take("fence")) return run_together<fence_registers>(d.instruction);
  if (d.take("commit_group")) return run_together<commit_wgmma_group>(d.instruction);
  if (d.take_one({"wait_group", "mma_async"}) == 1) return decode_warpgroup_product(d);
  d.input(kB32);
  run_together<wait_for_wgmma_groups>(d.instruction);
}

void decode_setmaxnreg(Decoder& d) {
  take_warpgroup_alignment(d);
  d.instruction.variant = d.take_one({"dec", "inc"});
  const u64 count = d.peek_operand().literal.bits;
  if (count < 24 || count > 256 || count % 8 != 0)
    unsupported("its count must be a multiple of 8 from 24 to 256");
  d.input(d.take_type());
  d.instruction.flow = Flow::Waits;
  d.instruction.run = change_register_count;
}

}  // namespace

void add_warpgroup_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({{"wgmma", decode_wgmma}, {"setmaxnreg", decode_setmaxnreg}});
}

}  // namespace sim
