#include "sim/machine/wgmma_registers.hpp"

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr const char* kFactorCure =
    "Load the next part of A only after the wgmma.wait_group that covers this one, or take turns "
    "with two arrays in a loop that is unrolled. Copying one array to another does not help, as "
    "nvcc gives both the same registers.";

std::vector<RegisterMark>& marks_of(const Warp& warp) {
  Frame& frame = *warp.frame;
  if (frame.marks.empty()) frame.marks.resize(frame.routine->slot_count);
  return frame.marks;
}

bool is_running(const Warp& warp, RegisterMark::Use use) {
  return use.number > warp.wgmma.completed;
}

/// `what` completes "This line ... the wgmma".
void report_unfinished(const Warp& warp, SiteId site, const char* what, RegisterMark::Use use,
                       const char* cure = "") {
  Device& device = warp.device;
  const SiteId other = use.instruction->site;
  if (!device.report.is_new(FindingKind::UnfinishedWgmma, site, other)) return;
  const std::vector<WgmmaQueue::Group>& groups = warp.wgmma.groups;
  const bool committed = !groups.empty() && groups.back().last >= use.number;
  device.report.add({FindingKind::UnfinishedWgmma,
                     text("This line ", what, " the wgmma at ", device.report.describe(other),
                          committed ? ". No wgmma.wait_group has covered its group yet."
                                    : ". No wgmma.commit_group has put it in a group, so nothing "
                                      "can have waited for it."),
                     device.timeline.witness(warp.first_thread, site),
                     device.timeline.witness(warp.first_thread, other), cure});
}

void require_fence(const Warp& warp, const RegisterMark& mark, const char* registers) {
  if (!mark.last_access || mark.fences != warp.wgmma.fences) return;
  Device& device = warp.device;
  const SiteId other = mark.last_access->site;
  if (!device.report.is_new(FindingKind::MissingWgmmaFence, warp.site(), other)) return;
  device.report.add({FindingKind::MissingWgmmaFence,
                     text("The ", registers, " of this wgmma were used at ",
                          device.report.describe(other), ", and no wgmma.fence lies between."),
                     warp.witness(0), device.timeline.witness(warp.first_thread, other)});
}

/// Local memory holds what nvcc does not keep in registers, and the arguments of calls.
bool is_local(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const MemoryAccess& access = instruction.memory;
  const Space space = access.space == Space::Generic
                          ? Window::space_of(warp.row(access.base)[first_lane(lanes)])
                          : access.space;
  return space == Space::Local || space == Space::Parameter || space == Space::Constant;
}

/// Whether nvcc is free to put the instruction on the other side of an asm statement.
bool is_movable(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (instruction.flow != Flow::Next) return false;
  if (instruction.memory.bytes == 0) return !instruction.out.empty();
  return instruction.memory.is_read_only || is_local(warp, instruction, lanes);
}

template <class Visit>
void for_each_input(const Instruction& instruction, Visit visit) {
  // kNoSlot looks like a constant.
  for (const Slot slot : {instruction.guard, instruction.memory.base}) {
    if (!is_constant(slot)) visit(slot);
  }
  for (const Slot slot : instruction.in) {
    if (!is_constant(slot)) visit(slot);
  }
}

/// The result counts as made at the earliest moment that its inputs allow.
void pass_on(std::vector<RegisterMark>& marks, const Instruction& instruction) {
  RegisterMark result;
  for_each_input(instruction, [&](Slot slot) {
    const RegisterMark& input = marks[slot];
    if (input.result_of.number > result.result_of.number) result.result_of = input.result_of;
    if (input.last_access && input.fences >= result.fences) {
      result.fences = input.fences;
      result.last_access = input.last_access;
    }
  });
  const bool only_moves = instruction.opcode == "mov" || instruction.opcode == "selp";
  for (const Slot slot : instruction.in) {
    if (only_moves && !is_constant(slot) && marks[slot].result_of.number == result.result_of.number)
      result.columns = std::max(result.columns, marks[slot].columns);
  }
  if (!only_moves && result.last_access) result.last_access = &instruction;
  for (const Slot slot : instruction.out) marks[slot] = result;
}

}  // namespace

void follow_wgmma_registers(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (instruction.opcode == "wgmma" || (lanes == 0 && instruction.flow != Flow::Branch)) return;
  std::vector<RegisterMark>& marks = marks_of(warp);
  if (is_movable(warp, instruction, lanes)) return pass_on(marks, instruction);

  const RegisterMark accessed{
      .result_of = {}, .factor_of = {}, .fences = warp.wgmma.fences, .last_access = &instruction};
  for_each_input(instruction, [&](Slot slot) {
    RegisterMark& mark = marks[slot];
    if (is_running(warp, mark.result_of)) {
      report_unfinished(warp, warp.site(), "uses the result of", mark.result_of);
    } else if (mark.columns != 0) {
      mark = accessed;
    }
  });
  for (const Slot slot : instruction.out) {
    if (slot == kDiscardSlot) continue;
    RegisterMark& mark = marks[slot];
    if (is_running(warp, mark.factor_of)) {
      report_unfinished(warp, warp.site(), "overwrites a register that holds A for", mark.factor_of,
                        kFactorCure);
    } else if (mark.columns != 0 && is_running(warp, mark.result_of)) {
      report_unfinished(warp, warp.site(), "overwrites an accumulator of", mark.result_of);
    }
    mark = accessed;
  }
}

void issue_wgmma(Warp& warp, std::span<const Slot> d, std::span<const Slot> a, u32 columns,
                 bool accumulates) {
  const RegisterMark::Use use{++warp.wgmma.issued, warp.current};
  if (warp.wgmma.fences == 0) {
    return warp.device.report.add({FindingKind::MissingWgmmaFence,
                                   "This warp has executed no wgmma.fence before its first wgmma.",
                                   warp.witness(0)});
  }
  std::vector<RegisterMark>& marks = marks_of(warp);
  for (const Slot slot : a) {
    if (is_constant(slot)) continue;
    RegisterMark& mark = marks[slot];
    if (is_running(warp, mark.result_of)) {
      report_unfinished(warp, warp.site(), "takes A from the result of", mark.result_of);
    } else {
      require_fence(warp, mark, "registers for A");
    }
    mark.factor_of = use;
  }
  for (const Slot slot : d) {
    RegisterMark& mark = marks[slot];
    if (accumulates && mark.columns == 0 && is_running(warp, mark.result_of)) {
      report_unfinished(warp, mark.last_access->site, "changes an accumulator of", mark.result_of);
    } else if (accumulates && mark.columns != columns) {
      require_fence(warp, mark, "accumulators");
    }
    mark = {use, {}, columns, warp.wgmma.fences, warp.current};
  }
}

}  // namespace sim
