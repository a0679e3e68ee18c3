#include "sim/instructions/texture_sampling.hpp"

#include <algorithm>
#include <cmath>

#include "sim/decode/lanewise.hpp"
#include "sim/program/float_formats.hpp"

namespace sim {
namespace {

/// A normalised coordinate is cut off to fixed point, with more bits for a long axis.
double cut_off(double coordinate, i64 length) {
  const double steps = power_of_two(length <= 1 << 13 ? 21 : length <= 1 << 16 ? 22 : 23);
  return std::floor(coordinate * steps) / steps;
}

bool gives_fractions(const Texture& texture) {
  return texture.sampling.readMode == cudaReadModeNormalizedFloat;
}

/// Cubemaps and mipmaps are, whatever their description says.
bool is_normalized(const Texture& texture) {
  return texture.sampling.normalizedCoords != 0 || texture.texels.is_cubemap ||
         texture.resource.resType == cudaResourceTypeMipmappedArray;
}

double largest(Type type, u32 bits) {
  return static_cast<double>(low_bits(bits - type.is_signed()));
}

i64 addressed(i64 index, i64 length, cudaTextureAddressMode mode) {
  if (index >= 0 && index < length) return index;
  if (mode == cudaAddressModeBorder) return kBorder;
  if (mode == cudaAddressModeClamp) return std::clamp<i64>(index, 0, length - 1);
  const i64 period = mode == cudaAddressModeWrap ? length : 2 * length;
  index = (index % period + period) % period;
  return index < length ? index : period - 1 - index;
}

}  // namespace

Neighbours neighbours_of(const Texture& texture, Dim3 size, u32 axis, double coordinate,
                         bool blends) {
  const i64 length = std::array{size.x, size.y, size.z}[axis];
  cudaTextureAddressMode mode = texture.sampling.addressMode[axis];
  if (texture.kind == Texture::Kind::Linear) {
    mode = cudaAddressModeBorder;
  } else if (is_normalized(texture)) {
    coordinate = cut_off(coordinate, length) * static_cast<double>(length);
  } else if (mode != cudaAddressModeBorder) {
    mode = cudaAddressModeClamp;
  }
  coordinate = std::isnan(coordinate) ? 0 : std::clamp(coordinate, -0x1p50, 0x1p50);
  if (!blends)
    return {{addressed(static_cast<i64>(std::floor(coordinate)), length, mode), kBorder}, 0};
  const auto fixed = static_cast<i64>(std::floor((coordinate - 0.5) * kWholeWeight + 0.5));
  const i64 first = fixed >> std::countr_zero(kWholeWeight);
  const bool is_clamped = mode == cudaAddressModeClamp && (first < 0 || first >= length - 1);
  return {{addressed(first, length, mode), addressed(first + 1, length, mode)},
          is_clamped ? 0 : static_cast<u32>(fixed) % kWholeWeight};
}

CubePoint cube_point(double x, double y, double z) {
  const auto on_face = [](u32 face, double major, double s, double t) {
    return CubePoint{face + (major < 0), (s / std::abs(major) + 1) / 2,
                     (t / std::abs(major) + 1) / 2};
  };
  if (std::abs(z) >= std::max(std::abs(x), std::abs(y))) return on_face(4, z, z < 0 ? -x : x, -y);
  if (std::abs(y) >= std::abs(x)) return on_face(2, y, x, y < 0 ? -z : z);
  return on_face(0, x, x < 0 ? z : -z, -y);
}

Neighbours levels_around(const Texture& texture, double detail) {
  const cudaTextureDesc& sampling = texture.sampling;
  const auto last = std::ssize(texture.smaller_levels);
  detail = std::fmin(std::fmax(detail, sampling.minMipmapLevelClamp), sampling.maxMipmapLevelClamp);
  detail = std::fmin(std::fmax(detail, 0), static_cast<double>(last));
  if (sampling.mipmapFilterMode == cudaFilterModePoint) detail = std::floor(detail + 0.5);
  const auto fixed = static_cast<i64>(detail * kWholeWeight);
  const i64 first = fixed / kWholeWeight;
  return {{first, std::min(first + 1, last)}, static_cast<u32>(fixed % kWholeWeight)};
}

/// The products of weights have only 8 bits as well. Each is split in two, so they add up to one.
Weights corner_weights(const std::array<Neighbours, 3>& around, u32 total) {
  const auto share = [](u32 whole, u32 weight) {
    return (whole * weight + kWholeWeight / 2) / kWholeWeight;
  };
  const u32 x = around[0].weight, y = around[1].weight, z = share(total, around[2].weight);
  Weights weights{};
  for (const u32 first : {0, 4}) {
    const u32 slice = first == 0 ? total - z : z;
    const u32 right = share(slice, x), left = slice - right;
    weights[first] = share(left, kWholeWeight - y);
    weights[first + 3] = share(right, y);
    weights[first + 1] = right - weights[first + 3];
    weights[first + 2] = left - weights[first];
  }
  return weights;
}

double channel_value(const Texture& texture, u64 bits) {
  const Type type = texture.texels.channel;
  if (!type.is_integer()) return decode_float(bits, type);
  const auto value = static_cast<double>(number_in(bits, type));
  return gives_fractions(texture) ? value * largest(type, 16) / largest(type, type.bits()) : value;
}

double border_value(const Texture& texture, u32 channel) {
  if (texture.kind == Texture::Kind::Linear) return 0;
  const Type type = texture.texels.channel;
  const float colour = texture.sampling.borderColor[channel];
  if (gives_fractions(texture)) return colour * largest(type, 16);
  return type.is_integer() ? channel_value(texture, to_bits(colour)) : colour;
}

u64 fetched_bits(const Texture& texture, double value, bool is_blend) {
  const Type type = texture.texels.channel;
  if (gives_fractions(texture)) {
    if (is_blend) value = std::floor(value + 0.5);
    return to_bits(static_cast<float>(std::max(-1.0, value / largest(type, 16))));
  }
  if (type.is_integer()) return to_bits(static_cast<i64>(value));
  if (is_blend) value = decode_float(encode_float(value, type, Rounding::NearestAway), type);
  return to_bits(static_cast<float>(value));
}

}  // namespace sim
