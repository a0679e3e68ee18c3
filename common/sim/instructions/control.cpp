// Branches, calls and barriers.
#include "sim/decode/routine_builder.hpp"
#include "sim/instructions/builtins.hpp"
#include "sim/instructions/cluster.hpp"
#include "sim/instructions/families.hpp"
#include "sim/instructions/warp_level.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

using OperandKind = ptx::Operand::Kind;

void decode_bra(Decoder& d) {
  d.take("uni");
  d.instruction.flow = Flow::Branch;
  d.instruction.targets = {d.routine().label(d.take_operand().name)};
}

/// Calls `visit` once for each value of the first input, with the lanes that have it.
template <class Visit>
void for_each_destination(Warp& warp, const Instruction& self, LaneMask lanes, Visit visit) {
  require_defined(warp, self.in[0], lanes, "decides a branch");
  const Row& values = warp.row(self.in[0]);
  while (lanes != 0) {
    const u64 value = values[first_lane(lanes)];
    LaneMask same = 0;
    for (const int lane : Lanes{lanes}) same |= LaneMask{values[lane] == value} << lane;
    visit(value, same);
    lanes &= ~same;
  }
}

void branch_by_index(Warp& warp, const Instruction& self, LaneMask lanes) {
  warp.block.watchdog.note_loop(warp, first_lane(lanes));
  for_each_destination(warp, self, lanes, [&](u64 value, LaneMask same) {
    const auto index = static_cast<u32>(value);
    if (index >= self.targets.size()) {
      warp.fail(FindingKind::OutOfBounds, first_lane(same),
                text("A jump table has no entry ", index, "."));
    }
    warp.resume({&warp.frame->routine->code[self.targets[index]], warp.frame, same});
  });
}

void decode_brx(Decoder& d) {
  d.take("uni");
  d.take_one({"idx"});
  d.input(kB32);
  d.instruction.flow = Flow::Leaves;
  d.instruction.targets = d.routine().branch_table(d.take_operand().name);
  d.instruction.run = branch_by_index;
}

void call_through_pointer(Warp& warp, const Instruction& self, LaneMask lanes) {
  const auto& routines = warp.block.grid.launch.kernel->routine_at;
  for_each_destination(warp, self, lanes, [&](u64 address, LaneMask same) {
    const auto found = routines.find(address);
    if (found == routines.end()) {
      warp.fail(
          is_mapped_on_host(address) ? FindingKind::HostPointerOnDevice : FindingKind::OutOfBounds,
          first_lane(same),
          text("This thread calls ", Hex{address}, ", which is no device function."),
          "A function's address means something else in host code. Take it in device code, and "
          "construct objects with virtual functions there.");
    }
    warp.call(*found->second, same);
  });
}

std::vector<Extent> take_variable_list(Decoder& d) {
  std::vector<Extent> extents;
  if (d.operands_left() == 0 || d.peek_operand().kind != OperandKind::List) return extents;
  for (const ptx::Operand& item : d.take_operand().items)
    extents.push_back(d.routine().frame_variable(item.name));
  return extents;
}

void decode_call(Decoder& d) {
  Instruction& instruction = d.instruction;
  d.take("uni");
  instruction.results = take_variable_list(d);
  const std::string_view name = d.peek_operand().name;
  const bool indirect = d.routine().find_register(name).has_value();
  indirect ? d.input(kB64) : void(d.take_operand());
  instruction.arguments = take_variable_list(d);

  instruction.flow = Flow::Waits;
  if (indirect) {
    d.take_operand();  // The prototype.
    instruction.run = call_through_pointer;
  } else if (const Routine* callee = d.routine().find_routine(name)) {
    instruction.callee = callee;
    instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
      warp.call(*self.callee, lanes);
    };
  } else {
    instruction.flow = Flow::Next;
    instruction.wrapped = find_builtin(name);
    if (!instruction.wrapped)
      unsupported("the function '", readable_name(name), "' is not implemented");
    instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
      warp.device.require_exact_run();
      self.wrapped(warp, self, lanes);
    };
  }
}

void decode_ending(Decoder& d, Handler handler) {
  d.take("uni");
  d.instruction.flow = Flow::Leaves;
  d.instruction.run = handler;
}

void decode_trap(Decoder& d) {
  decode_ending(d, [](Warp& warp, const Instruction&, LaneMask lanes) {
    warp.fail(FindingKind::Trap, first_lane(lanes), "This thread aborts the kernel.",
              warp.current->in_library && !warp.block.grid.launch.cooperative
                  ? "A library traps when it is misused. grid.sync(), for one, needs "
                    "cudaLaunchCooperativeKernel."
                  : "");
  });
}

void decode_barrier(Decoder& d) {
  if (d.take("warp")) return decode_syncwarp(d);
  if (d.take("cluster")) return decode_cluster_barrier(d);
  Instruction& instruction = d.instruction;
  d.take("cta");
  u32 mode = d.take("aligned") || instruction.opcode == "bar" ? u32{kBarrierAligned} : 0;
  const bool reduces = d.take("red");
  if (reduces) {
    mode |= kBarrierCount << d.take_one({"popc", "and", "or"});
    d.take_type();
    d.output();
  } else if (d.take_one({"sync", "arrive"}) == 1) {
    mode |= kBarrierArriveOnly;
  }
  d.input(kB32);
  if (d.operands_left() > (reduces ? 1U : 0U)) {
    mode |= kBarrierCounted;
    d.input(kB32);
  }
  if (reduces) d.input(kPredicate);
  instruction.variant = mode;
  instruction.flow = Flow::Waits;
  instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
    warp.block.arrive_at_barrier(warp, self, lanes);
  };
}

void decode_nanosleep(Decoder& d) {
  d.input(d.take_type());
  d.instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
    warp.device.clock += static_cast<u32>(warp.row(self.in[0])[first_lane(lanes)]);
  };
}

}  // namespace

void add_control_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({
      {"bra", decode_bra},
      {"brx", decode_brx},
      {"call", decode_call},
      {"ret",
       [](Decoder& d) {
         decode_ending(d, [](Warp& warp, const Instruction&, LaneMask lanes) {
           warp.return_from_call(lanes);
         });
       }},
      {"exit",
       [](Decoder& d) {
         decode_ending(d, [](Warp& warp, const Instruction&, LaneMask lanes) { warp.exit(lanes); });
       }},
      {"trap", decode_trap},
      {"brkpt", decode_trap},
      {"bar", decode_barrier},
      {"barrier", decode_barrier},
      {"nanosleep", decode_nanosleep},
  });
}

}  // namespace sim
