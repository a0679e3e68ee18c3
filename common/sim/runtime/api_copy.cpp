// cudaMemcpy and cudaMemset in all their forms.
#include <string_view>

#include "sim/runtime/driver.hpp"
#include "sim/runtime/runtime.hpp"
#include "sim/runtime/transfers.hpp"

using namespace sim;
using namespace std::string_view_literals;

namespace {

/// The stream of an asynchronous call. The others use the default one, and wait.
using MaybeStream = std::optional<cudaStream_t>;

void queue_copy(Runtime& runtime, Work work, cudaMemcpyKind kind, MaybeStream handle) {
  // Pageable memory is the program's again when the call returns.
  const bool waits = !handle || (work.copy && (!work.copy->pinned || kind == cudaMemcpyHostToHost));
  const bool is_staged = handle && waits && work.copy->direction == "host-to-device"sv;
  const bool may_be_in_flight =
      !handle && work.copy && !work.copy->pinned && work.copy->direction == "host-to-device"sv;
  const u64 target = work.copy ? work.transferred.front().first : 0;
  Stream& stream = runtime.streams.at(handle.value_or(nullptr));
  runtime.streams.enqueue(stream, std::move(work));
  if (!waits || stream.is_capturing()) return;
  const TaskPtr copy = stream.last;
  if (!is_staged) {
    runtime.wait(copy);
    if (may_be_in_flight) runtime.missing_waits.uploaded(target);
    return;
  }
  // A driver has only put the bytes aside by now, so the call orders nothing in other streams.
  copy->may_overlap = true;
  runtime.finish(copy);
}

void queue_copy(Runtime& runtime, Layout to, Layout from, Shape shape, cudaMemcpyKind kind,
                MaybeStream handle) {
  queue_copy(runtime, make_copy(runtime.device, to, from, shape, kind, handle.has_value()), kind,
             handle);
}

cudaError_t copy(Layout to, Layout from, Shape shape, cudaMemcpyKind kind, MaybeStream stream) {
  return api([&](Runtime& runtime) { queue_copy(runtime, to, from, shape, kind, stream); });
}

cudaError_t copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, Shape shape,
                    cudaMemcpyKind kind, MaybeStream stream) {
  return copy({address_of(to), to_pitch}, {address_of(from), from_pitch}, shape, kind, stream);
}

cudaError_t copy_3d(const cudaMemcpy3DParms* p, MaybeStream stream) {
  return api([&](Runtime& runtime) {
    Work work = make_copy(runtime, p, stream.has_value());
    queue_copy(runtime, std::move(work), p->kind, stream);
  });
}

cudaError_t copy_array(bool to_array, cudaArray_const_t handle, cudaPos start, Layout memory,
                       Shape shape, cudaMemcpyKind kind, MaybeStream stream) {
  return api([&](Runtime& runtime) {
    const Layout array =
        layout_of(runtime.arrays.at(const_cast<cudaArray_t>(handle)), start, shape);
    require(kind != cudaMemcpyHostToHost &&
                kind != (to_array ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            cudaErrorInvalidMemcpyDirection);
    queue_copy(runtime, to_array ? array : memory, to_array ? memory : array, shape, kind, stream);
  });
}

cudaError_t copy_symbol(bool to_symbol, const void* symbol, const void* other, size_t bytes,
                        size_t offset, cudaMemcpyKind kind, MaybeStream stream) {
  return api([&](Runtime& runtime) {
    const Region& region = runtime.registry.variable(symbol);
    require(kind != cudaMemcpyHostToHost &&
                kind != (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            cudaErrorInvalidMemcpyDirection,
            "The symbol is on the device, and the direction says that it is on the host.");
    require(region.contains(region.base + offset, bytes), cudaErrorInvalidValue, region.describe(),
            " has only ", region.size, " bytes, and the call covers ", bytes, " from offset ",
            offset, ".",
            region.size == sizeof(void*)
                ? " If it is a pointer, this sets the pointer, and not what it points to."
                : "");
    const Layout variable{region.base + offset}, memory{address_of(other)};
    queue_copy(runtime, to_symbol ? variable : memory, to_symbol ? memory : variable, {bytes}, kind,
               stream);
  });
}

cudaError_t fill(Layout to, u32 value, Shape shape, MaybeStream handle, u32 element_bytes = 1) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle.value_or(nullptr));
    runtime.streams.enqueue(stream, make_fill(runtime.device, to, value, element_bytes, shape));
    // cudaMemset waits only if the host can see the result.
    const Region* region = runtime.device.memory.find(to.address);
    if (!handle && region && region->host_can_access()) runtime.wait(TaskPtr(stream.last));
  });
}

}  // namespace

cudaError_t sim::fill_rows(u64 address, u64 pitch, u32 value, u32 element_bytes, u64 elements,
                           u64 rows, MaybeStream stream) {
  if (address % element_bytes != 0) return cudaErrorInvalidValue;
  return fill({address, pitch}, value, {elements * element_bytes, rows}, stream, element_bytes);
}

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_2d(to, 0, from, 0, {bytes}, kind, std::nullopt);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_2d(to, 0, from, 0, {bytes}, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind, std::nullopt);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return copy_3d(parameters, std::nullopt);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return copy_3d(parameters, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_array(true, to, {x, y, 0}, {address_of(from), pitch}, {width, height}, kind,
                    std::nullopt);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return copy_array(true, to, {x, y, 0}, {address_of(from), pitch}, {width, height}, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_array(false, from, {x, y, 0}, {address_of(to), pitch}, {width, height}, kind,
                    std::nullopt);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_array(false, from, {x, y, 0}, {address_of(to), pitch}, {width, height}, kind, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_symbol(true, symbol, from, bytes, offset, kind, std::nullopt);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(true, symbol, from, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_symbol(false, symbol, to, bytes, offset, kind, std::nullopt);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(false, symbol, to, bytes, offset, kind, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return fill({address_of(to)}, value, {bytes}, std::nullopt);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return fill({address_of(to)}, value, {bytes}, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill({address_of(to), pitch}, value, {width, height}, std::nullopt);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill({address_of(to), pitch}, value, {width, height}, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill(layout_of(to), value, shape_of(extent), std::nullopt);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill(layout_of(to), value, shape_of(extent), stream);
}

}  // extern "C"
