#include "sim/runtime/transfers.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/runtime/pointer_faults.hpp"

namespace sim {
namespace {

// Shorter gaps in what was written are taken for padding.
constexpr std::ptrdiff_t kLeastElementBytes = 8;

bool is_empty(Shape shape) { return shape.width == 0 || shape.height == 0 || shape.depth == 0; }

u128 span_of(Layout layout, Shape shape) {
  return u128{layout.slice_pitch} * (shape.depth - 1) +
         u128{layout.row_pitch} * (shape.height - 1) + shape.width;
}

std::pair<u64, u64> range_of(Layout layout, Shape shape) {
  return {layout.address, static_cast<u64>(span_of(layout, shape))};
}

/// The region that holds all the rows, or null for pageable memory of the host.
Region* region_for(const GlobalMemory& memory, Layout layout, Shape shape, const char* role = "") {
  require(shape.height == 1 || shape.width <= layout.row_pitch, cudaErrorInvalidPitchValue, role,
          " has a pitch of ", layout.row_pitch, ", which is less than the width of ", shape.width,
          ". Both are in bytes, not in elements.");
  const u128 span = span_of(layout, shape);
  const auto bytes = static_cast<u64>(span);
  Region* region = memory.find(layout.address);
  const bool is_whole =
      span >> 48 == 0 &&
      (region ? region->contains(layout.address, bytes)
              : !memory.is_device_address(layout.address) && is_mapped_on_host(layout.address) &&
                    is_mapped_on_host(layout.address + bytes - 1));
  if (!is_whole)
    reject(cudaErrorInvalidValue,
           why_not_accessible(Runtime::instance(), role, layout.address, span));
  return region;
}

/// A graph can outlive its memory, so look again when the transfer runs.
Region* region_when_run(Device& device, Layout layout, Shape shape) {
  try {
    return region_for(device.memory, layout, shape);
  } catch (const ApiError&) {
    device.fail_freed_transfer();
  }
}

template <class Visit>
void for_each_row(Shape shape, Visit visit) {
  for (u64 slice = 0; slice < shape.depth; ++slice) {
    for (u64 row = 0; row < shape.height; ++row) {
      visit([&](Layout layout) {
        return layout.address + slice * layout.slice_pitch + row * layout.row_pitch;
      });
    }
  }
}

u8* bytes_at(const Region* region, u64 address) {
  return region ? region->data + (address - region->base) : reinterpret_cast<u8*>(address);
}

/// The size was one in elements, or that of a pointer, if the rest of the buffer turns out to be
/// missed.
void note_coverage(Region& region, u64 address, Shape shape, bool is_fill) {
  const u64 start = region.buffer ? region.buffer->offset : 0;
  const u64 whole = region.buffer ? region.buffer->bytes : region.size;
  if (address != region.base + start) return;
  const u64 bytes = shape.width * shape.height * shape.depth;
  const bool is_short = whole == 2 * bytes || whole == 4 * bytes || whole == 8 * bytes ||
                        (bytes == sizeof(void*) && whole > bytes);
  region.short_write = {start, is_short ? bytes : 0, whole, is_fill};
}

void copy_rows(Device& device, Layout to, Layout from, Shape shape) {
  Region* target = region_when_run(device, to, shape);
  Region* source = region_when_run(device, from, shape);
  if (target) note_coverage(*target, to.address, shape, false);
  for_each_row(shape, [&](auto row_in) {
    if (source) announce(device, *source, row_in(from), shape.width, false);
    if (target) announce(device, *target, row_in(to), shape.width, true);
    if (target && source) {
      return target->copy_from(row_in(to) - target->base, *source, row_in(from) - source->base,
                               shape.width);
    }
    std::memmove(bytes_at(target, row_in(to)), bytes_at(source, row_in(from)), shape.width);
    if (target) target->set_defined(row_in(to) - target->base, shape.width, true);
  });
}

/// Structs have padding and outputs have spare room, so it is no finding.
void note_unwritten(Device& device, Layout from, Shape shape, const HostStack& caller) {
  const Region* source = device.memory.find(from.address);
  if (!source || source->host_can_access()) return;
  u64 copied = 0, unwritten = 0, first = 0;
  bool is_padding = true;
  for_each_row(shape, [&](auto row_in) {
    const u8* const row = source->state.data() + (row_in(from) - source->base);
    const u8* const end = row + shape.width;
    for (const u8* at = row; (at = static_cast<const u8*>(std::memchr(at, 0, end - at)));) {
      const u8* const gap = std::exchange(at, std::find(at, end, kDefined));
      if (unwritten == 0) first = copied + (gap - row);
      unwritten += at - gap;
      // A lone number at the end is more likely a result than padding.
      const bool is_lone_end =
          at - gap >= 4 && unwritten == static_cast<u64>(at - gap) && at == end;
      is_padding &= at - gap < kLeastElementBytes && !is_lone_end;
    }
    copied += shape.width;
  });
  if (is_padding) return;
  device.report.add_note(
      device.report.site_id(caller.line()),
      text(caller.api_function(), " brings the host ",
           unwritten == copied ? text(copied, " bytes of device memory that were never written")
                               : text(copied, " bytes, of which ", unwritten,
                                      " were never written, the first at offset ", first),
           ". They hold garbage. If they are results, no thread stored them",
           unwritten < copied && first + unwritten == copied
               ? ": check that the number of blocks is rounded up, and that the grid covers every "
                 "element."
               : "."));
}

bool on_host(const Region* region) {
  return !region || region->kind == Region::Kind::Pinned ||
         region->kind == Region::Kind::Registered;
}

/// Whether this fills one stretch of a test's buffer before any sample, and would use up the call's
/// ration.
bool suits_fill_on_demand(const Device& device, const Region& region, Layout to, Shape shape) {
  const std::optional<Ration>& ration = device.ration;
  const std::optional<TestBuffer>& buffer = region.buffer;
  if (!ration || !ration->samples || (ration->sampled_grids > 0 && !device.rehearses) || !buffer ||
      buffer->is_read_only || buffer->compute)
    return false;
  const u64 bytes = shape.width * shape.height;
  const bool is_contiguous = shape.depth == 1 && (shape.height == 1 || to.row_pitch == shape.width);
  return is_contiguous && buffer->holds(to.address - region.base, bytes) &&
         device.steps + bytes / Ration::kBytesOfStep > ration->last_step;
}

}  // namespace

void announce(Device& device, Region& region, u64 address, u64 bytes, bool writes) {
  device.observers.tell(&Observer::transferring, Transfer{device.scheduler.running(), region,
                                                          address - region.base, bytes, writes});
  if (!writes) region.materialize(address - region.base, bytes);
}

Layout layout_of(cudaPitchedPtr pointer, cudaPos start) {
  const u64 slice_pitch = pointer.pitch * pointer.ysize;
  return {address_of(pointer.ptr) + start.z * slice_pitch + start.y * pointer.pitch + start.x,
          pointer.pitch, slice_pitch};
}

Layout layout_of(const Array& array, cudaPos start, Shape shape) {
  const Texels& texels = array.texels;
  require(u128{start.x} + shape.width <= texels.row_pitch &&
          u128{start.y} + shape.height <= texels.size.y &&
          u128{start.z} + shape.depth <= texels.size.z);
  return {texels.address_of(0, start.y, start.z) + start.x, texels.row_pitch,
          texels.row_pitch * texels.size.y};
}

Work make_copy(Runtime& runtime, const cudaMemcpy3DParms* p, bool asynchronous) {
  require(p && !(p->srcArray && p->srcPtr.ptr) && !(p->dstArray && p->dstPtr.ptr));
  // Where an array takes part, the width and both positions count its elements.
  u32 element_bytes = 0;
  for (cudaArray_t handle : {p->srcArray, p->dstArray}) {
    if (!handle) continue;
    const u32 own = runtime.arrays.at(handle).texels.texel_bytes();
    require(element_bytes == 0 || element_bytes == own);
    element_bytes = own;
  }
  Shape shape = shape_of(p->extent);
  shape.width *= std::max(element_bytes, 1U);
  if (is_empty(shape)) return {};
  const auto side = [&](cudaArray_t array, cudaPitchedPtr pointer, cudaPos start) {
    start.x *= std::max(element_bytes, 1U);
    if (array) return layout_of(runtime.arrays.at(array), start, shape);
    require(shape.height * shape.depth == 1 || start.x + shape.width <= pointer.pitch,
            element_bytes != 0 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
    require(shape.depth == 1 || shape.height <= pointer.ysize, cudaErrorInvalidPitchValue);
    return layout_of(pointer, start);
  };
  const Layout from = side(p->srcArray, p->srcPtr, p->srcPos);
  return make_copy(runtime.device, side(p->dstArray, p->dstPtr, p->dstPos), from, shape, p->kind,
                   asynchronous);
}

Work make_copy(Device& device, Layout to, Layout from, Shape shape, cudaMemcpyKind kind,
               bool asynchronous) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (is_empty(shape)) return {};
  const Region* target = region_for(device.memory, to, shape, "The destination");
  const Region* source = region_for(device.memory, from, shape, "The source");
  if ((!target && (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice)) ||
      (!source && (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice))) {
    reject(cudaErrorInvalidValue,
           why_wrong_direction(Runtime::instance(), to.address, from.address, kind));
  }
  // A test knows what its own buffers should hold.
  const bool is_download =
      !on_host(source) && on_host(target) && !source->buffer && source->guards.empty();
  const HostStack caller = is_download ? HostStack::of_this_thread() : HostStack();

  const char* direction = on_host(source)
                              ? (on_host(target) ? "host-to-host" : "host-to-device")
                              : (on_host(target) ? "device-to-host" : "device-to-device");
  return {.action =
              [=, &device] {
                copy_rows(device, to, from, shape);
                if (is_download) note_unwritten(device, from, shape, caller);
              },
          .copy = CopyRecord{direction, shape.width * shape.height * shape.depth, 0,
                             target && source, asynchronous},
          .transferred = {range_of(to, shape), range_of(from, shape)}};
}

Work make_fill(Device& device, Layout to, u32 value, u32 element_bytes, Shape shape) {
  if (is_empty(shape)) return {};
  if (!region_for(device.memory, to, shape, "The destination"))
    reject(cudaErrorInvalidValue,
           why_not_on_device(Runtime::instance(), "The destination", to.address));
  return {.action =
              [=, &device] {
                Region* region = region_when_run(device, to, shape);
                if (!region) device.fail_freed_transfer();
                note_coverage(*region, to.address, shape, true);
                if (suits_fill_on_demand(device, *region, to, shape))
                  return region->fill_on_demand(to.address - region->base,
                                                shape.width * shape.height, value, element_bytes);
                for_each_row(shape, [&](auto row_in) {
                  const u64 offset = row_in(to) - region->base;
                  announce(device, *region, row_in(to), shape.width, true);
                  region->fill(offset, static_cast<u8>(value), shape.width);
                  for (u64 at = 0; element_bytes > 1 && at < shape.width; at += element_bytes) {
                    std::memcpy(region->data + offset + at, &value, element_bytes);
                  }
                });
              },
          .is_fill = true,
          .transferred = {range_of(to, shape)}};
}

}  // namespace sim
