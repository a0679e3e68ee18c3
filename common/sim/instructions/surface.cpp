// suld and sust: loads and stores in a CUDA array, with x counted in bytes.
#include <algorithm>

#include "sim/instructions/families.hpp"
#include "sim/instructions/texture.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

enum Boundary : u32 { kTrap, kClamp, kZero };

/// Empty if the access is to be left out.
std::optional<u64> address_in(const Texels& texels, const Warp& warp, const Instruction& self,
                              int lane) {
  const auto geometry = *std::any_cast<Geometry>(&self.detail);
  const auto input = [&](u32 index) {
    return static_cast<i32>(warp.row(self.in[1 + index])[lane]);
  };
  std::array<i64, 3> at{0, 0, geometry.layered ? input(0) : 0};
  for (u32 axis = 0; axis < geometry.dimensions; ++axis) at[axis] = input(geometry.layered + axis);
  const std::array<i64, 3> last{static_cast<i64>(texels.row_pitch) - self.memory.bytes,
                                texels.size.y - 1, texels.size.z - 1};
  for (u32 axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (self.variant == kZero) return std::nullopt;
    if (self.variant == kTrap || last[axis] < 0) {
      warp.fail(
          FindingKind::OutOfBounds, lane,
          text("This thread accesses a surface at (", at[0], ", ", at[1], ", ", at[2],
               "), but its array has ", texels.row_pitch, " bytes by ", texels.size.y, " by ",
               texels.size.z, "."),
          "Compare each coordinate with the array's extent first. For surfaces, x counts bytes.");
    }
    at[axis] = std::clamp<i64>(at[axis], 0, last[axis]);
  }
  return texels.address_of(0, at[1], at[2]) + at[0];
}

Request request_for(Warp& warp, const Instruction& self, LaneMask lanes) {
  Row addresses{};
  LaneMask inside = 0;
  for (const Slot input : self.in) require_defined(warp, input, lanes, "is used for a surface");
  while (lanes != 0) {
    const auto [surface, same] = next_texture(warp, lanes, true);
    for (const int lane : Lanes{same}) {
      const auto address = address_in(surface.texels, warp, self, lane);
      addresses[lane] = address.value_or(0);
      inside |= LaneMask{address.has_value()} << lane;
    }
  }
  return {warp, self, inside, addresses, false};
}

void surface_load(Warp& warp, const Instruction& self, LaneMask lanes) {
  Request request = request_for(warp, self, lanes);
  for (const Slot result : self.out) {
    for (const int lane : Lanes{lanes}) warp.result(result)[lane] = 0;
  }
  LaneMask undefined = 0;
  while (request.next()) {
    request.announce();
    for (const int lane : Lanes{request.lanes}) {
      if (*request.state(lane) == 0) undefined |= lane_bit(lane);
      for (std::size_t element = 0; element < self.out.size(); ++element) {
        std::memcpy(&warp.result(self.out[element])[lane],
                    request.bytes(lane) + element * self.type.bytes, self.type.bytes);
      }
    }
  }
  warp.holds_undefined |= undefined != 0;
  for (const Slot result : self.out) warp.frame->set_undefined(result, lanes, undefined, &self);
}

void surface_store(Warp& warp, const Instruction& self, LaneMask lanes) {
  const u32 width = self.type.bytes, elements = self.memory.bytes / width;
  const Slot* values = &self.in[self.in.size() - elements];
  for (Request request = request_for(warp, self, lanes); request.next();) {
    LaneMask changed = request.not_fully_defined;
    for (const int lane : Lanes{request.lanes}) {
      for (u32 element = 0; element < elements; ++element) {
        u8* const bytes = request.bytes(lane) + element * width;
        const u64* value = &warp.row(values[element])[lane];
        changed |= LaneMask{std::memcmp(bytes, value, width) != 0} << lane;
        std::memcpy(bytes, value, width);
      }
      std::memset(request.state(lane), kDefined, self.memory.bytes);
    }
    warp.device.changes += changed != 0;
    request.announce({.silent = ~changed});
  }
}

template <bool kStores>
void decode_surface_access(Decoder& d) {
  Instruction& instruction = d.instruction;
  d.take_one({"b"});
  d.take_any({"ca", "cg", "cs", "cv", "wb", "wt"});
  instruction.variant = d.take_one({"trap", "clamp", "zero"});
  const Geometry geometry = take_geometry(d);
  const auto vector = d.take_any({"v2", "v4"});
  const u32 elements = vector ? 2U << *vector : 1;
  const Type type = d.take_type();
  std::size_t registers = kStores ? 0 : d.outputs();
  bind_coordinates(d, geometry, kB32);
  if (kStores) registers = d.inputs(type);
  if (registers != elements || type.bytes > sizeof(u64))
    unsupported("its registers do not match its type");
  instruction.detail = geometry;
  instruction.memory.space = Space::Global;
  instruction.memory.bytes = static_cast<u8>(type.bytes * elements);
  instruction.memory.flags = kStores ? kWrites : 0;
  instruction.taint = Taint::ByHandler;
  instruction.run = kStores ? surface_store : surface_load;
}

}  // namespace

void add_surface_opcodes(Opcodes& opcodes) {
  opcodes.any.insert(
      {{"suld", decode_surface_access<false>}, {"sust", decode_surface_access<true>}});
}

}  // namespace sim
