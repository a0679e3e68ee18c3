#include "sim/instructions/matrix_memory.hpp"

#include <algorithm>

#include "sim/instructions/matrix_fragment.hpp"
#include "sim/machine/collective.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

constexpr u32 kLineAlignment = 16;
constexpr u32 kMaxImageBytes = 1024;

/// How registers map to an image of the matrix: its lines as memory has them, side by side.
struct Layout {
  u32 element_bits;
  u32 per_register;
  std::vector<u16> positions;  ///< Of each element in the image, by register, element and lane.

  // For wmma. A request takes a tile of lines, with some lanes for each, as the hardware's do.
  u32 lines = 0, line_bytes = 0;
  u32 lanes_per_line = 0;

  u32 bit_of(std::size_t in_register, u32 element, int lane) const {
    return positions[(in_register * per_register + element) * kWarpSize + lane] * element_bits;
  }
};

struct Image {
  std::array<u8, kMaxImageBytes + sizeof(u64)> data{}, state{};
};

const Layout& layout_of(const Instruction& self) { return *std::any_cast<Layout>(&self.detail); }

void image_to_registers(Warp& warp, const Instruction& self, const Image& image) {
  const Layout& layout = layout_of(self);
  for (std::size_t index = 0; index < self.out.size(); ++index) {
    LaneMask undefined = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      u64 value = 0;
      bool any_defined = false;
      for (u32 element = 0; element < layout.per_register; ++element) {
        const u32 bit = layout.bit_of(index, element, lane);
        value |= (read_as<u64>(&image.data[bit / 8]) >> bit % 8 & low_bits(layout.element_bits))
                 << element * layout.element_bits;
        any_defined |= image.state[bit / 8] != 0;
      }
      warp.result(self.out[index])[lane] = value;
      undefined |= LaneMask{!any_defined} << lane;
    }
    warp.holds_undefined |= undefined != 0;
    warp.frame->set_undefined(self.out[index], kAllLanes, undefined, &self);
  }
}

Image image_of_registers(const Warp& warp, const Instruction& self) {
  const Layout& layout = layout_of(self);
  const u32 bytes = layout.element_bits / 8;
  Image image;
  for (std::size_t index = 0; index < layout.positions.size() / layout.per_register / kWarpSize;
       ++index) {
    const LaneMask undefined = warp.frame->undefined_lanes(self.in[index]);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      for (u32 element = 0; element < layout.per_register; ++element) {
        const u32 at = layout.bit_of(index, element, lane) / 8;
        const u64 value = warp.row(self.in[index])[lane] >> element * layout.element_bits;
        std::memcpy(&image.data[at], &value, bytes);
        std::memset(&image.state[at], has_lane(undefined, lane) ? 0 : kDefined, bytes);
      }
    }
  }
  return image;
}

/// Moves each lane's bytes between its address and its offset in the image.
void transfer(Request request, const Row& offsets, Image& image) {
  Warp& warp = request.warp;
  const Instruction& self = request.instruction;
  const u32 bytes = self.memory.bytes;
  while (request.next()) {
    if (!(self.memory.flags & kWrites)) {
      request.announce();
      for (const int lane : Lanes{request.lanes}) {
        std::memcpy(&image.data[offsets[lane]], request.bytes(lane), bytes);
        std::memcpy(&image.state[offsets[lane]], request.state(lane), bytes);
      }
      continue;
    }
    for (const Slot value : self.in) {
      if (request.space == Space::Global)
        require_defined(warp, value, kAllLanes, "ends up in global memory");
    }
    LaneMask silent = 0;
    for (const int lane : Lanes{request.lanes & ~request.not_fully_defined}) {
      silent |= LaneMask{std::memcmp(request.bytes(lane), &image.data[offsets[lane]], bytes) == 0}
                << lane;
    }
    for (const int lane : Lanes{request.lanes}) {
      std::memcpy(request.bytes(lane), &image.data[offsets[lane]], bytes);
      if (!request.region->host_can_access())
        std::memcpy(request.state(lane), &image.state[offsets[lane]], bytes);
    }
    warp.device.changes += silent != request.lanes;
    request.announce({.silent = silent});
  }
}

/// The last input is the distance between lines, in elements.
void transfer_strided(Warp& warp, const Instruction& self, Image& image) {
  const Layout& layout = layout_of(self);
  const Row starts = addresses_of(warp, self);
  const Row& strides = warp.row(self.in.back());
  require_defined(warp, self.memory.base, kAllLanes, "is used as an address");
  for (int lane = 1; lane < kWarpSize; ++lane) {
    if (starts[lane] == starts[0] && static_cast<u32>(strides[lane] ^ strides[0]) == 0) continue;
    warp.fail(FindingKind::BadWarpMask, lane,
              "This lane gives another pointer or stride for the matrix than lane 0 does.",
              "A fragment belongs to a whole warp. Work out its place from the warp's number, not "
              "the thread's.");
  }
  const i64 stride = i64{static_cast<i32>(strides[0])} * layout.element_bits / 8;
  const u32 alignment = std::min(kLineAlignment, layout.line_bytes);
  if (starts[0] % alignment != 0 || stride % alignment != 0) {
    warp.fail(
        FindingKind::Misaligned, 0,
        starts[0] % alignment != 0
            ? text("This matrix starts at an address that is not a multiple of ", alignment, ".")
            : text("The stride of this matrix is ", stride, " bytes, which is not a multiple of ",
                   alignment, "."),
        "Start each tile at a multiple of 32 bytes, and pad rows to a multiple of 16 bytes.");
  }
  const u32 bytes = self.memory.bytes, lines_at_once = kWarpSize / layout.lanes_per_line;
  for (u32 first_line = 0; first_line < layout.lines; first_line += lines_at_once) {
    for (u32 first_byte = 0; first_byte < layout.line_bytes;
         first_byte += layout.lanes_per_line * bytes) {
      Row addresses, offsets;
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const u32 line = first_line + lane / layout.lanes_per_line;
        const u32 inside = first_byte + lane % layout.lanes_per_line * bytes;
        addresses[lane] = starts[0] + line * stride + inside;
        offsets[lane] = line * layout.line_bytes + inside;
      }
      transfer({warp, self, kAllLanes, addresses, true}, offsets, image);
    }
  }
}

/// Each of the first lanes gives the address of one line.
void transfer_by_lines(Warp& warp, const Instruction& self, Image& image) {
  Row offsets;
  for (u32 lane = 0; lane < kWarpSize; ++lane) offsets[lane] = lane * kLineAlignment;
  transfer({warp, self, static_cast<LaneMask>(low_bits(layout_of(self).lines))}, offsets, image);
}

template <auto kTransfer>
void move_matrix(Warp& warp, const Instruction& self, LaneMask) {
  const bool stores = (self.memory.flags & kWrites) != 0;
  Image image = stores ? image_of_registers(warp, self) : Image{};
  warp.device.observers.tell(&Observer::lanes_met, warp, kAllLanes);
  kTransfer(warp, self, image);
  warp.device.observers.tell(&Observer::lanes_met, warp, kAllLanes);
  if (!stores && !warp.device.skips_matrix_values) image_to_registers(warp, self, image);
}

/// Sets `access_bytes` to what a lane moves at once.
Layout strided_layout(const Fragment& fragment, bool by_rows, u32& access_bytes) {
  const u32 bits = fragment.element.bits;
  Layout layout{bits, fragment.per_register, {}};
  for (u32 index = 0; index < fragment.registers; ++index) {
    for (u32 element = 0; element < fragment.per_register; ++element) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        const u32 cell = fragment.cell(index, element, lane);
        layout.positions.push_back(static_cast<u16>(
            by_rows ? cell : cell % fragment.columns * fragment.rows + cell / fragment.columns));
      }
    }
  }
  layout.lines = by_rows ? fragment.rows : fragment.columns;
  layout.line_bytes = (by_rows ? fragment.columns : fragment.rows) * bits / 8;
  // Whether the four lanes of a group lie along a line decides the shape of a request.
  const bool along =
      layout.positions[1] - layout.positions[0] < layout.positions[4] - layout.positions[0];
  access_bytes = std::max(4U, along && fragment.role == MatrixRole::C ? bits / 4 : bits / 8);
  layout.lanes_per_line = std::min(along || bits < 32 ? 4U : 8U, layout.line_bytes / access_bytes);
  if (layout.lines * layout.lanes_per_line < kWarpSize)
    unsupported("this layout is not implemented");
  return layout;
}

void decode_wmma_access(Decoder& d, bool stores) {
  Instruction& instruction = d.instruction;
  const auto role = static_cast<MatrixRole>(std::min(d.take_one({"a", "b", "c", "d"}), 2U));
  const bool by_rows = (d.take_one({"row", "col"}) == 0) != (role == MatrixRole::B);
  const Space space = d.take_space();
  const MatrixShape shape = take_matrix_shape(d);
  const auto element = take_element_type(d);
  if (!element) unsupported("this type is not implemented");
  const Fragment fragment(role, shape, *element, true);
  if (fragment.rows * fragment.columns * element->bits / 8 > kMaxImageBytes ||
      (stores && element->bits < 8)) {
    unsupported("this shape is not implemented for this type");
  }
  u32 access_bytes = 0;
  instruction.detail = strided_layout(fragment, by_rows, access_bytes);

  if (!stores) bind_fragment_output(d, fragment);
  d.address(space, access_bytes);
  if (stores) bind_fragment_input(d, fragment);
  d.operands_left() > 0 ? d.input(kB32)
                        : d.add_constant_input(by_rows ? fragment.columns : fragment.rows);
  if (stores) instruction.memory.flags |= kWrites;
  run_together<move_matrix<transfer_strided>>(instruction);
}

void decode_tiles(Decoder& d, bool stores) {
  constexpr u32 kSide = 8;
  Instruction& instruction = d.instruction;
  for (const char* modifier : {"sync", "aligned", "m8n8", "b16"}) d.take_one({modifier});
  const u32 tiles = 1U << d.take_one({"x1", "x2", "x4"});
  const bool transposes = d.take("trans");
  Layout layout{.element_bits = 16, .per_register = 2, .positions = {}, .lines = tiles * kSide};
  for (u32 tile = 0; tile < tiles; ++tile) {
    for (u32 element = 0; element < 2; ++element) {
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const u32 row = lane / 4, column = lane % 4 * 2 + element;
        layout.positions.push_back(static_cast<u16>(
            tile * kSide * kSide + (transposes ? column * kSide + row : row * kSide + column)));
      }
    }
  }
  instruction.detail = std::move(layout);

  std::size_t registers = stores ? 0 : d.outputs();
  d.address(d.take_space(), kLineAlignment);
  if (stores) registers = d.inputs(kB32);
  if (registers != tiles) unsupported("its registers do not match its shape");
  if (stores) instruction.memory.flags |= kWrites;
  run_together<move_matrix<transfer_by_lines>>(instruction);
}

}  // namespace

void decode_wmma_load(Decoder& d) { decode_wmma_access(d, false); }
void decode_wmma_store(Decoder& d) { decode_wmma_access(d, true); }
void decode_ldmatrix(Decoder& d) { decode_tiles(d, false); }
void decode_stmatrix(Decoder& d) { decode_tiles(d, true); }

}  // namespace sim
