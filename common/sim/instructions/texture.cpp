// tex and tld4.
#include "sim/instructions/texture.hpp"

#include <algorithm>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/families.hpp"
#include "sim/instructions/texture_sampling.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

constexpr u32 kChannels = 4;

enum class Detail : u8 { Base, Level, Gradients };

struct Form {
  Geometry geometry;
  Detail detail = Detail::Base;
  std::optional<u32> gathered_channel = {};
};

/// The fetches of the lanes that use one texture.
class Fetch {
 public:
  Fetch(Warp& warp, const Instruction& self, const Texture& texture, LaneMask lanes)
      : warp_(warp),
        self_(self),
        form_(*std::any_cast<Form>(&self.detail)),
        texture_(texture),
        lanes_(lanes),
        blends_(form_.gathered_channel || (texture.kind == Texture::Kind::Sampled &&
                                           texture.sampling.filterMode == cudaFilterModeLinear &&
                                           self.source_type.is_real())),
        access_(implied_access(self, Space::Global, texture.texels.texel_bytes(), 0)) {}

  void run() {
    require_fit();
    if (texture_.smaller_levels.empty()) {
      for (const int lane : Lanes{lanes_}) locate(lane, texture_.texels);
      read_corners(lanes_);
    } else {
      read_levels();
    }
    warp_.holds_undefined |= undefined_ != 0;
    for (u32 channel = 0; channel < kChannels; ++channel) {
      for (const int lane : Lanes{lanes_})
        warp_.result(self_.out[channel])[lane] = fetched_bits(
            texture_, sums_[lane][channel],
            (blends_ && !form_.gathered_channel) || (between_levels_ & lane_bit(lane)));
      warp_.frame->set_undefined(self_.out[channel], lanes_, undefined_, &self_);
    }
  }

 private:
  /// A line is an image of one row, so it blends with a border above it if y has that mode.
  u32 axes() const { return std::max(texture_.texels.dimensions, 2U); }

  void require_fit() const {
    if (form_.geometry.is_cube == texture_.texels.is_cubemap) return;
    warp_.fail(FindingKind::BadDescriptor, first_lane(lanes_),
               form_.geometry.is_cube
                   ? "This thread reads a texture as a cubemap, but its array is none."
                   : "This thread reads a cubemap as another kind of texture.");
  }

  double coordinate_in(u64 bits) const {
    return self_.source_type.is_real() ? double{from_bits<float>(bits)} : static_cast<i32>(bits);
  }

  void locate(int lane, const Texels& texels, u32 whole = kWholeWeight) {
    const Geometry& geometry = form_.geometry;
    const auto input = [&](u32 index) { return warp_.row(self_.in[1 + index])[lane]; };
    // Coordinates that the instruction lacks are zero.
    std::array<double, 3> at{};
    for (u32 axis = 0; axis < geometry.dimensions; ++axis)
      at[axis] = coordinate_in(input(geometry.layered + axis));
    const u32 faces = geometry.is_cube ? kCubeFaces : 1;
    u32 slice = 0;
    if (texels.layered && geometry.layered)
      slice = std::min(static_cast<u32>(input(0)), texels.size.z / faces - 1) * faces;
    if (geometry.is_cube) {
      const CubePoint point = cube_point(at[0], at[1], at[2]);
      at = {point.x, point.y};
      slice += point.face;
    }
    around_[lane][2].index[0] = slice;
    for (u32 axis = 0; axis < axes(); ++axis)
      around_[lane][axis] = neighbours_of(texture_, texels.size, axis, at[axis], blends_);
    weights_[lane] = corner_weights(around_[lane], whole);
    texels_[lane] = &texels;
  }

  void read_corners(LaneMask lanes) {
    for (u32 corner = 0; corner < (blends_ ? 1U << axes() : 1U); ++corner) read(corner, lanes);
  }

  void read_levels() {
    if (form_.detail == Detail::Gradients) unsupported("choosing a mipmap's level by gradients");
    const auto level = [&](i64 index) -> const Texels& {
      return index == 0 ? texture_.texels : texture_.smaller_levels[index - 1];
    };
    std::array<Neighbours, kWarpSize> levels{};
    for (const int lane : Lanes{lanes_}) {
      // The bias counts only where the level is given.
      const double detail =
          form_.detail == Detail::Level
              ? coordinate_in(warp_.row(self_.in.back())[lane]) + texture_.sampling.mipmapLevelBias
              : 0;
      levels[lane] = levels_around(texture_, detail);
      locate(lane, level(levels[lane].index[0]), kWholeWeight - levels[lane].weight);
      if (levels[lane].weight != 0 && !form_.gathered_channel) between_levels_ |= lane_bit(lane);
    }
    read_corners(lanes_);
    for (const int lane : Lanes{between_levels_})
      locate(lane, level(levels[lane].index[1]), levels[lane].weight);
    read_corners(between_levels_);
  }

  void read(u32 corner, LaneMask lanes) {
    Row addresses{};
    LaneMask inside = 0;
    for (const int lane : Lanes{lanes}) {
      if (weights_[lane][corner] == 0 && !form_.gathered_channel) continue;
      const auto along = [&](u32 axis) { return around_[lane][axis].index[corner >> axis & 1]; };
      if (std::min({along(0), along(1), along(2)}) == kBorder) {
        add(lane, corner, [&](u32 channel) { return border_value(texture_, channel); });
      } else {
        addresses[lane] = texels_[lane]->address_of(along(0), along(1), along(2));
        inside |= lane_bit(lane);
      }
    }
    const u32 width = texture_.texels.channel.bytes;
    for (Request request(warp_, access_, inside, addresses, false); request.next();) {
      request.announce();
      for (const int lane : Lanes{request.lanes}) {
        if (*request.state(lane) == 0) undefined_ |= lane_bit(lane);
        add(lane, corner, [&](u32 channel) {
          u64 bits = 0;
          std::memcpy(&bits, request.bytes(lane) + channel * width, width);
          return channel_value(texture_, bits);
        });
      }
    }
  }

  template <class ValueOf>
  void add(int lane, u32 corner, ValueOf value_of) {
    const u32 channels = texture_.texels.channels;
    if (const auto channel = form_.gathered_channel) {
      constexpr std::array kResultOfCorner{3, 2, 0, 1};
      if (*channel < channels) sums_[lane][kResultOfCorner.at(corner % 4)] = value_of(*channel);
      return;
    }
    const bool is_blend = blends_ || (between_levels_ & lane_bit(lane));
    for (u32 channel = 0; channel < channels; ++channel) {
      double& sum = sums_[lane][channel];
      sum = is_blend ? sum + weights_[lane][corner] * value_of(channel) / kWholeWeight
                     : value_of(channel);
    }
  }

  Warp& warp_;
  const Instruction& self_;
  const Form& form_;
  const Texture& texture_;
  const LaneMask lanes_;
  const bool blends_;
  const Instruction access_;
  std::array<std::array<Neighbours, 3>, kWarpSize> around_{};
  std::array<Weights, kWarpSize> weights_{};
  std::array<std::array<double, kChannels>, kWarpSize> sums_{};
  std::array<const Texels*, kWarpSize> texels_{};
  LaneMask undefined_ = 0;
  LaneMask between_levels_ = 0;
};

void fetch(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (const Slot input : self.in) require_defined(warp, input, lanes, "is used as an address");
  warp.counters(self).texture_fetches += std::popcount(lanes);
  while (lanes != 0) {
    const auto [texture, same] = next_texture(warp, lanes, false);
    Fetch(warp, self, texture, same).run();
  }
}

void bind_fetch(Decoder& d, const Form& form) {
  Instruction& instruction = d.instruction;
  d.take_one({"v4"});
  if (d.take_type().bytes != 4) unsupported("this type is not implemented");
  instruction.source_type = d.take_type();
  if (d.outputs() != kChannels) unsupported("its registers do not match its type");
  bind_coordinates(d, form.geometry, instruction.source_type);
  instruction.detail = form;
  instruction.memory.space = Space::Global;
  instruction.taint = Taint::ByHandler;
  instruction.run = fetch;
}

void decode_tex(Decoder& d) {
  const auto detail = static_cast<Detail>(d.take_any({"base", "level", "grad"}).value_or(0));
  bind_fetch(d, {take_geometry(d), detail});
  if (detail == Detail::Level) d.input(d.instruction.source_type);
  for (int axis = 0; detail == Detail::Gradients && axis < 2; ++axis) d.take_operand();
}

void decode_tld4(Decoder& d) {
  bind_fetch(d, {take_geometry(d), Detail::Base, d.take_one({"r", "g", "b", "a"})});
}

}  // namespace

Geometry take_geometry(Decoder& d) {
  const u32 choice = d.take_one({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  if (choice >= 5) return {3, choice == 6, true};
  return {choice % 3 + 1, choice >= 3};
}

void bind_coordinates(Decoder& d, Geometry geometry, Type type) {
  const std::size_t needed = geometry.dimensions + geometry.layered;
  if (d.object_and_coordinates(type) < needed)
    unsupported("its coordinates do not match its dimensions");
  d.instruction.in.resize(1 + needed);
}

std::pair<const Texture&, LaneMask> next_texture(Warp& warp, LaneMask& rest, bool is_surface) {
  const Row& handles = warp.row(warp.current->in[0]);
  const int first = first_lane(rest);
  const auto found = warp.device.textures.find(handles[first]);
  if (found == warp.device.textures.end() ||
      (found->second.kind == Texture::Kind::Surface) != is_surface) {
    warp.fail(
        FindingKind::BadDescriptor, first,
        text("This thread uses ", Hex{handles[first]}, " as a ", is_surface ? "surface" : "texture",
             " object, but there is none with that handle."));
  }
  LaneMask same = 0;
  for (const int lane : Lanes{rest}) same |= LaneMask{handles[lane] == handles[first]} << lane;
  rest &= ~same;
  return {found->second, same};
}

void add_texture_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({{"tex", decode_tex}, {"tld4", decode_tld4}});
}

}  // namespace sim
