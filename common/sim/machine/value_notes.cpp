#include "sim/machine/value_notes.hpp"

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/program/comparison.hpp"
#include "sim/program/numbers.hpp"
#include "sim/program/tested_load.hpp"

namespace sim {
namespace {

u64 read_bytes(const u8* from, u32 bytes) {
  u64 value = 0;
  std::memcpy(&value, from, bytes);
  return value;
}

/// Empty if the recipe leads outside memory.
std::optional<u64> evaluate(const Warp& warp, const Recipe& recipe, int lane) {
  u64 value = warp.row(recipe.start)[lane];
  for (const Recipe::Step& step : recipe.steps) {
    value += step.addend;
    if (step.loaded.bytes == 0) continue;
    const Region* region =
        step.from_parameters ? &warp.block.grid.parameters : warp.device.memory.find(value);
    if (!region || !region->contains(value, step.loaded.bytes)) return std::nullopt;
    value =
        extend(read_bytes(region->data + (value - region->base), step.loaded.bytes), step.loaded);
  }
  return value;
}

/// Empty unless it is the same in all lanes.
std::optional<u64> common_value(const Request& request, const Recipe& recipe, Type type) {
  std::optional<u64> common;
  for (const int lane : Lanes{is_constant(recipe.start) ? lane_bit(0) : request.lanes}) {
    const auto value = evaluate(request.warp, recipe, lane);
    if (!value || (common && *common != (*value & low_bits(type.bits())))) return std::nullopt;
    common = *value & low_bits(type.bits());
  }
  return common;
}

bool are_notes_read(const Request& request) {
  return !request.warp.device.worker && !request.warp.device.checks_only_bounds;
}

bool passes(const ValueNote& test, u64 value) {
  return holds(test.outcomes, number_in(extend(value, test.type), test.compared_as),
               number_in(test.comparand, test.compared_as));
}

}  // namespace

NoteId ValueNotes::add(const ValueNote& note) {
  if (notes_.size() == 1U << kSiteBits) return kNoNote;
  const auto [entry, added] = ids_.try_emplace(note, static_cast<NoteId>(notes_.size()));
  if (added) notes_.push_back(&entry->first);
  return entry->second;
}

void ValueNotes::clear() {
  ids_.clear();
  notes_.clear();
}

bool ValueNotes::order_is_immaterial(NoteId one, NoteId other) const {
  if (notes_[one]->is_change) std::swap(one, other);
  const ValueNote &test = *notes_[one], &change = *notes_[other];
  if (test.is_change || !change.is_change || test.type.bytes != change.type.bytes) return false;
  return passes(test, change.before) == passes(test, change.after) || test.claim == change.after;
}

NoteId note_test(const Request& request) {
  if (request.space != Space::Global || !are_notes_read(request)) return kNoNote;
  const Instruction& load = request.instruction;
  const auto& tested = *std::any_cast<TestedLoad>(&load.detail);
  const auto comparand = common_value(request, tested.comparand, tested.compared_as);
  if (!comparand) return kNoNote;
  return request.warp.device.timeline.notes.add(
      {.site = request.warp.site(),
       .type = load.type,
       .compared_as = tested.compared_as,
       .outcomes = tested.outcomes,
       .comparand = *comparand,
       .claim = tested.claim ? common_value(request, *tested.claim, load.type) : std::nullopt});
}

bool is_worth_noting(const Request& request) {
  const Instruction& self = request.instruction;
  return request.warp.frame->routine->has_tested_loads && request.space == Space::Global &&
         are_notes_read(request) && self.type.is_integer() &&
         self.memory.bytes == self.type.bytes && self.type.bytes <= sizeof(u64);
}

NoteId note_change(const Request& request, const Row& after) {
  const Type type = request.instruction.type;
  const u64 width = low_bits(type.bits());
  const u64 value = after[first_lane(request.lanes)] & width;
  ValueNote note{.site = request.warp.site(),
                 .type = type,
                 .is_change = true,
                 .before = value,
                 .after = value};
  for (const int lane : Lanes{request.lanes}) {
    if ((after[lane] & width) != value) return kNoNote;
    const u64 before = read_bytes(request.bytes(lane), type.bytes);
    if (before == value) continue;
    if (note.before != value && note.before != before) return kNoNote;
    note.before = before;
  }
  return request.warp.device.timeline.notes.add(note);
}

}  // namespace sim
