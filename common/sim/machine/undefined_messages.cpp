#include "sim/machine/undefined_messages.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/program/analysis.hpp"

namespace sim {
namespace {

constexpr const char* kWaitCure =
    "The block has copies in flight, whose bytes are undefined until they have been waited for. "
    "Check which groups the wait covers, and put a barrier after it.";
constexpr const char* kSharedCure =
    "Shared memory starts as garbage in every block. Write each element before it is read, also "
    "those of threads that have no input, with a barrier in between if another thread writes it.";
constexpr const char* kFragmentCure =
    "A fragment starts as garbage. Set an accumulator with fill_fragment, and any other with "
    "load_matrix_sync, before mma_sync uses it.";
constexpr const char* kArrayCure =
    "A local array starts as garbage. Declare it with = {} to clear it, or set each element.";

Finding about(const LocalVariable& variable, Report& report, Witness where,
              const std::string& more) {
  where.site = report.site_id(variable.declared);
  return {FindingKind::UnsetVariable,
          text(variable.is_fragment      ? "The fragment '"
               : variable.dimensions > 0 ? "The array '"
                                         : "The variable '",
               variable.name, "' is declared here without a value, and ", more),
          where,
          {},
          variable.is_fragment      ? kFragmentCure
          : variable.dimensions > 0 ? kArrayCure
                                    : ""};
}

/// Copying a struct with members that were never set does no harm. The copy stays undefined.
bool only_copies_a_member(const Warp& warp, const Instruction& origin) {
  const Instruction& store = *warp.current;
  if (store.opcode != "st" || warp.frame->undefined_lanes(store.memory.base) != 0) return false;
  const auto* unset = std::any_cast<UnsetRegister>(&origin.detail);
  if (!unset) {
    // memcpy may load words and store bytes, or the reverse.
    const bool is_repacked = origin.site == store.site && origin.type.bytes != store.type.bytes;
    return is_repacked || std::ranges::find_first_of(origin.out, store.in) != origin.out.end();
  }
  return unset->is_only_copied &&
         std::ranges::any_of(warp.frame->routine->code, [&](const Instruction& other) {
           return other.opcode == "st" && other.memory.base == store.memory.base &&
                  other.site == store.site && other.memory.offset != store.memory.offset;
         });
}

void report_unset(Warp& warp, const Instruction& origin, int lane, const char* use) {
  Device& device = warp.device;
  Report& report = device.report;
  if (!report.is_first_time_for(&origin)) return;
  const auto* unset = std::any_cast<UnsetRegister>(&origin.detail);
  Witness where = warp.witness(lane);
  const std::string effect = text(" The value ", use, " at ", report.describe(warp.site()), ".");
  for (const SiteId site : unset ? unset->sites : std::vector{origin.site}) {
    where.site = site;
    const auto suspects = device.declarations.locals().suspects_at(report.site(site));
    if (suspects.size() != 1) continue;
    return report.add(
        about(*suspects.front(), report, where,
              text(report.describe(site), " reads it before it has been set.", effect)));
  }
  where.site = origin.site;
  std::string names;
  for (const LocalVariable* each :
       device.declarations.locals().suspects_at(report.site(origin.site)))
    names += text(names.empty() ? ": '" : " or '", each->name, "'");
  report.add({FindingKind::UnsetVariable,
              text("This line reads a local variable, array or fragment that has not been set",
                   names, ".", effect),
              where});
}

/// Empty unless the kernel is given memory of which a copy or a fill has covered a telling part.
std::string cure_for_short_write(Device& device, const Launch& launch) {
  std::string cure;
  device.memory.for_each([&](const Region& region) {
    const Region::ShortWrite& write = region.short_write;
    if (write.bytes == 0 || !launch.is_given(region)) return;
    const u8* const start = region.state.data() + write.offset;
    if (!std::memchr(start + write.bytes, 0, write.whole - write.bytes)) return;
    cure = text("A ", write.is_fill ? "fill" : "copy", " covered only the first ", write.bytes,
                " of the ", write.whole, " bytes of ", region.describe(),
                ". If it was meant to cover more, remember that its size is in bytes: ",
                write.bytes == sizeof(void*) && write.whole > 8 * write.bytes
                    ? "sizeof of a pointer gives 8, whatever it points to."
                    : "multiply the number of elements by the size of one.");
  });
  return cure;
}

}  // namespace

void report_undefined(Warp& warp, const Instruction& origin, int lane, const char* use) {
  Report& report = warp.device.report;
  if (warp.current->in_library || warp.device.checks_only_bounds) return;
  const std::optional<Ration>& ration = warp.device.ration;
  if (ration && ration->follows_sample(warp.block.grid.task.serial)) return;
  // Unoptimised, the toolkit's own code works on padding and on bit fields that are half set.
  if (origin.in_toolkit && !origin.collective && warp.frame->routine->origin) return;
  if (origin.opcode == kUnsetOpcode || origin.memory.space == Space::Local ||
      origin.memory.is_in_frame) {
    if (!only_copies_a_member(warp, origin)) report_unset(warp, origin, lane, use);
    return;
  }
  const bool is_shuffle = origin.collective && origin.memory.bytes == 0;
  const FindingKind kind = is_shuffle ? FindingKind::BadWarpMask : FindingKind::UninitializedRead;
  if (!report.is_new(kind, origin.site, warp.site())) return;

  const char* source = "This line reads memory that holds no defined value.";
  std::string cure;
  if (is_shuffle) {
    source = "This shuffle reads from a lane that does not take part in it.";
  } else if (origin.memory.space == Space::Shared) {
    source = "This line reads shared memory that holds no defined value.";
    cure = kSharedCure;
  } else {
    cure = cure_for_short_write(warp.device, warp.block.grid.launch);
    if (origin.memory.space == Space::Global) {
      source = "This line reads global memory that was never written.";
      if (cure.empty()) {
        cure =
            "Device memory starts as garbage. Copy the input to it, or clear it with cudaMemset, "
            "before the kernel reads it or adds to it.";
      }
    }
  }
  if (origin.memory.space != Space::Global && !is_shuffle && warp.block.unawaited_copies > 0)
    cure = kWaitCure;
  Witness where = warp.witness(lane);
  where.site = origin.site;
  report.add({kind, text(source, " The value ", use, " at ", report.describe(warp.site()), "."),
              where, warp.witness(lane), cure});
}

void report_variables_never_set(Device& device, const std::string& kernel) {
  for (const LocalVariable* variable : device.declarations.locals().never_set_in(kernel)) {
    const SiteId update = device.report.site_id({variable->declared.file, variable->first_update});
    device.report.add(about(*variable, device.report, {},
                            text("is never set. ", device.report.describe(update),
                                 " updates it, and so builds on garbage.")));
  }
}

}  // namespace sim
