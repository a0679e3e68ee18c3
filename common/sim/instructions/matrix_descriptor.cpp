#include "sim/instructions/matrix_descriptor.hpp"

#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

constexpr u32 kUnitBytes = 16;
constexpr u32 kPatternRows = 8;
constexpr u32 kSwizzleLineBytes = 128;
constexpr u64 kReachableBytes = 1 << 18;

struct Field {
  u32 shift, bits;

  constexpr u64 mask() const { return low_bits(bits) << shift; }
  u32 in(u64 descriptor) const { return static_cast<u32>((descriptor & mask()) >> shift); }
};
constexpr Field kStart{0, 14}, kLeading{16, 14}, kStride{32, 14}, kBase{49, 3}, kSwizzle{62, 2};
constexpr u64 kAllFields =
    kStart.mask() | kLeading.mask() | kStride.mask() | kBase.mask() | kSwizzle.mask();
constexpr std::array<u32, 4> kRowBytesBySwizzle{kUnitBytes, 128, 64, 32};

constexpr const char* kFieldsCure =
    "A descriptor holds the shared address from bit 0, the leading offset from bit 16 and the "
    "stride from bit 32, each as (bytes & 0x3ffff) >> 4. Bits 49 to 51 are a swizzle's base "
    "offset, "
    "and bits 62 and 63 are 1, 2 or 3 for a swizzle of 128, 64 or 32 bytes.";

u64 common_descriptor(const Warpgroup& group, Slot slot, const char* name) {
  const u64 descriptor = group.warps[0]->row(slot)[0];
  for (Warp* warp : group.warps) {
    require_defined(*warp, slot, kAllLanes, "is used as an address");
    for (int lane = 0; lane < kWarpSize; ++lane) {
      if (warp->row(slot)[lane] == descriptor) continue;
      warp->fail(FindingKind::BadDescriptor, lane,
                 text("This thread's descriptor of ", name, " is ", Hex{warp->row(slot)[lane]},
                      ", but the first thread of its warpgroup gives ", Hex{descriptor}, "."),
                 "One descriptor covers the whole tile of a wgmma. Work it out from the "
                 "warpgroup's number, not the warp's or the thread's.");
    }
  }
  return descriptor;
}

}  // namespace

SharedFactor::SharedFactor(const Warpgroup& group, Slot slot, const Fragment& fragment,
                           bool transposed)
    : fragment_(fragment), transposed_(transposed) {
  const Warp& warp = *group.warps[0];
  // The gaps between shared arrays may push what fits on a GPU out of a descriptor's reach.
  if (warp.block.shared.size > kReachableBytes)
    unsupported("a wgmma in a kernel with so many shared arrays; put them in one struct");
  const char* name = fragment.role == MatrixRole::A ? "A" : "B";
  const u64 descriptor = common_descriptor(group, slot, name);
  start_ = kStart.in(descriptor)*kUnitBytes;
  leading_bytes_ = kLeading.in(descriptor)*kUnitBytes;
  stride_bytes_ = kStride.in(descriptor)*kUnitBytes;
  base_offset_ = kBase.in(descriptor);
  row_bytes_ = kRowBytesBySwizzle[kSwizzle.in(descriptor)];

  const auto refuse = [&](const std::string& why) {
    warp.fail(FindingKind::BadDescriptor, 0,
              text("The descriptor of ", name, ", ", Hex{descriptor}, ", ", why, "."), kFieldsCure);
  };
  if (const u64 stray = descriptor & ~kAllFields)
    refuse(text("sets bit ", std::countr_zero(stray), ", which belongs to no field"));
  if (base_offset_ != 0 && row_bytes_ == kUnitBytes) refuse("has a base offset but no swizzle");
  if (start_ < kReservedSharedBytes)
    refuse(text("starts at shared address ", start_, ", before all of the kernel's arrays"));
}

/// A tile is made of patterns of 8 rows, each as wide as the swizzle. A row runs along K, or along
/// M or N if the tile is transposed.
u64 SharedFactor::address_of(u32 line, u32 k) const {
  const u32 along = (transposed_ ? line : k) * fragment_.element.bits / 8;
  const u32 across = transposed_ ? k : line;
  const bool swizzled = row_bytes_ != kUnitBytes;
  u32 next_along = leading_bytes_, next_across = stride_bytes_;
  if (transposed_ && !swizzled) std::swap(next_along, next_across);
  const u64 plain = start_ + along / row_bytes_ * next_along + along % row_bytes_ +
                    across / kPatternRows * next_across + across % kPatternRows * row_bytes_;
  const u64 flipped = (plain / kSwizzleLineBytes - base_offset_) % (row_bytes_ / kUnitBytes);
  return plain ^ flipped * kUnitBytes;
}

Cells SharedFactor::read(Warp& warp, u32 first_line, const Instruction& access,
                         UndefinedCells& undefined) const {
  const u32 bytes = fragment_.element.bits / 8, per_unit = kUnitBytes / bytes;
  const u32 depth = fragment_.columns, count = fragment_.rows * depth;
  // Elements are taken in the order of memory, so that each lane reads one unit.
  const auto cell_of = [&](u32 element) {
    return transposed_ ? element % fragment_.rows * depth + element / fragment_.rows : element;
  };
  Cells cells(count);
  for (u32 first = 0; first < count; first += kWarpSize * per_unit) {
    const auto lanes = static_cast<LaneMask>(low_bits((count - first) / per_unit));
    Row addresses{};
    for (const int lane : Lanes{lanes}) {
      const u32 cell = cell_of(first + lane * per_unit);
      addresses[lane] = address_of(first_line + cell / depth, cell % depth);
    }
    Request request(warp, access, lanes, addresses, false);
    request.agent = warpgroup_of(warp).agent;
    request.starter = 0;
    while (request.next()) {
      request.announce();
      for (const int lane : Lanes{request.lanes}) {
        for (u32 index = 0; index < per_unit; ++index) {
          const u32 cell = cell_of(first + lane * per_unit + index);
          std::memcpy(&cells[cell], request.bytes(lane) + index * bytes, bytes);
          if (request.state(lane)[index * bytes] == 0)
            undefined.add_line(fragment_.role, cell / depth, access);
        }
      }
    }
  }
  return cells;
}

}  // namespace sim
