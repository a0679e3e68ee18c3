#include "sim/instructions/tensor_box.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

constexpr u32 kSharedAlignment = 128;
constexpr u16 kNanFiller = 0x7ff7;  // Repeated, it is a NaN in every format.
constexpr const char* kPlaceCure =
    "Pass the map by value as `const __grid_constant__ CUtensorMap`, or copy it to constant or "
    "global memory.";

TensorMap read_map(Warp& warp, int lane, u64 address) {
  const Space space = Window::space_of(address);
  if (space == Space::Local || space == Space::Shared) {
    warp.fail(FindingKind::BadDescriptor, lane,
              text("This tensor map is in ", space == Space::Local ? "local" : "shared",
                   " memory, which the copy engine cannot read."),
              kPlaceCure);
  }
  if (space == Space::Global && !warp.device.memory.find(address) && is_mapped_on_host(address) &&
      !warp.device.memory.is_device_address(address)) {
    warp.fail(FindingKind::HostPointerOnDevice, lane, "This tensor map is in ordinary host memory.",
              kPlaceCure);
  }
  const auto map =
      read_as<TensorMap>(resolve_pointer(warp, lane, address, sizeof(TensorMap)).data());
  if (map.signature != TensorMap::kSignature) {
    warp.fail(FindingKind::BadDescriptor, lane,
              "This copy is given a tensor map that cuTensorMapEncodeTiled has not filled in.");
  }
  if (address % TensorMap::kAlignment != 0) {
    warp.fail(FindingKind::Misaligned, lane,
              "The address of this tensor map is not a multiple of 64.", kPlaceCure);
  }
  return map;
}

}  // namespace

TensorBox::TensorBox(Warp& warp, int lane, u32 rank, bool stores)
    : warp_(warp),
      lane_(lane),
      stores_(stores),
      map_(read_map(warp, lane, warp.row(warp.current->in[0])[lane])) {
  if (map_.rank != rank) {
    warp.fail(FindingKind::BadDescriptor, lane,
              text("This copy has ", rank, " coordinates, but its tensor map has ", map_.rank,
                   " dimensions."));
  }
  for (u32 axis = 0; axis < rank; ++axis) {
    corner_[axis] = static_cast<i32>(warp.row(warp.current->in[1 + axis])[lane]);
    if (axis > 0) rows_ *= count_along(axis);
    if (stores && corner_[axis] < 0) {
      warp.fail(FindingKind::OutOfBounds, lane,
                text("This store's box starts at coordinate ", corner_[axis], "."),
                "A box that is stored may hang over the far edges of the tensor, but only a loaded "
                "one may start before it.");
    }
  }
  row_bytes_ = u64{map_.box[0]} * map_.element.bytes;
  if (corner_[0] * map_.element.bytes % kBulkUnit != 0) {
    warp.fail(FindingKind::Misaligned, lane,
              text("This box starts at coordinate ", corner_[0],
                   " of its rows, which is not a multiple of 16 bytes."),
              "Round the innermost coordinate down to a multiple of 16 bytes, and widen the box.");
  }
}

u16 TensorBox::filler() const { return map_.fills_with_nan ? kNanFiller : 0; }

std::optional<u64> TensorBox::row_address(u64 row) const {
  u64 address = map_.address;
  for (u32 axis = 1; axis < map_.rank; row /= count_along(axis++)) {
    const u64 at = corner_[axis] + row % count_along(axis) * map_.steps[axis];
    if (at >= map_.lengths[axis]) return std::nullopt;
    address += at * map_.strides[axis];
  }
  return address;
}

Footprint TensorBox::in_global() const {
  const u32 width = map_.element.bytes;
  Footprint footprint{.space = Space::Global, .remnant_bytes = width};
  const u64 row_end = map_.lengths[0] * width;
  for (u64 row = 0; row < rows_; ++row) {
    const auto start = row_address(row);
    for (u64 done = 0; start && done < row_bytes_; done += kBulkUnit) {
      const u64 at = corner_[0] * width + done, offset = row * row_bytes_ + done;
      if (at >= row_end) continue;
      if (stores_ || row_end - at >= kBulkUnit) {
        footprint.units.push_back({*start + at, offset});
        continue;
      }
      for (u64 more = 0; at + more < row_end; more += width)
        footprint.remnants.push_back({*start + at + more, offset + more});
    }
  }
  return footprint;
}

Footprint TensorBox::in_shared(u64 address) const {
  if (address % kSharedAlignment != 0) {
    warp_.fail(FindingKind::Misaligned, lane_,
               "This box's address in shared memory is not a multiple of 128.",
               "Declare the tile with alignas(128), and give each stage a multiple of 128 bytes.");
  }
  Footprint footprint{Space::Shared};
  // The number of a 128-byte line of shared memory flips bits in the number of a unit within it.
  const u64 flipped = map_.swizzle_bytes == 0 ? 0 : map_.swizzle_bytes / kBulkUnit - 1;
  const u64 pitch = std::max<u64>(row_bytes_, map_.swizzle_bytes);
  for (u64 offset = 0; offset < bytes(); offset += kBulkUnit) {
    const u64 plain = address + offset / row_bytes_ * pitch + offset % row_bytes_;
    footprint.units.push_back({plain ^ (plain / kSharedAlignment & flipped) * kBulkUnit, offset});
  }
  return footprint;
}

}  // namespace sim
