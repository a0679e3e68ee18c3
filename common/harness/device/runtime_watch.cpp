#include "harness/runtime_watch.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <mutex>
#include <string_view>
#include <utility>

#include "harness/device/interposing.hpp"
#include "harness/device/leaks.hpp"
#include "harness/device/stale_memory.hpp"

namespace kernelcraft {
namespace {

struct Watch {
  Tampering tampering;
  RuntimeLog log;
  cudaError_t last_error = cudaSuccess;  // of a step that was made to fail
  std::map<cudaStream_t, float> clocks{};
  std::map<cudaEvent_t, float> stamps{};
};

std::mutex mutex;
std::optional<Watch> watch;

template <class Change>
void if_watched(const Change& change) {
  const std::scoped_lock lock(mutex);
  if (watch) change(*watch);
}

// Logs a step, and returns the error that it must fail with, if any.
cudaError_t begin_step(const char* what, cudaError_t error) {
  cudaError_t status = cudaSuccess;
  if_watched([&](Watch& w) {
    if (w.tampering.failing_step == w.log.steps.size()) status = w.last_error = error;
    w.log.steps.push_back({what, error});
  });
  return status;
}

template <class Call>
cudaError_t allocate(const char* what, void** pointer, std::size_t bytes, const Call& call) {
  cudaError_t status = begin_step(what, cudaErrorMemoryAllocation);
  if (status != cudaSuccess) {
    *pointer = nullptr;
    return status;
  }
  status = note_allocation(call(), pointer, bytes);
  if (status == cudaSuccess && *pointer != nullptr) {
    if_watched([&](Watch& w) { w.log.unfreed[*pointer] = bytes; });
  }
  return status;
}

cudaError_t note_free(const void* pointer, cudaError_t status) {
  if_watched([&](Watch& w) {
    if (status == cudaSuccess) w.log.unfreed.erase(pointer);
    if (status == cudaErrorInvalidValue) ++w.log.bad_frees;
  });
  return note_release(status, pointer);
}

template <class Handle>
cudaError_t note_creation(cudaError_t status, Handle* handle) {
  if (status == cudaSuccess) if_watched([&](Watch& w) { w.log.undestroyed.insert(*handle); });
  return status;
}

cudaError_t note_destruction(cudaError_t status, const void* handle) {
  if (status == cudaSuccess) if_watched([&](Watch& w) { w.log.undestroyed.erase(handle); });
  return status;
}

cudaError_t note_record(cudaError_t status, cudaEvent_t event, cudaStream_t stream) {
  if (status == cudaSuccess) if_watched([&](Watch& w) { w.stamps[event] = w.clocks[stream]; });
  return status;
}

template <class Call>
cudaError_t copy(const char* what, const void* to, const void* from, std::size_t bytes,
                 const Call& call) {
  if_watched([&](Watch& w) {
    cudaPointerAttributes destination{};
    if (to != nullptr && cudaPointerGetAttributes(&destination, to) == cudaSuccess &&
        destination.type != cudaMemoryTypeDevice) {
      w.log.downloads.push_back({from, bytes});
    }
  });
  const cudaError_t status = begin_step(what, cudaErrorInvalidValue);
  return status != cudaSuccess ? status : call();
}

template <class Call>
cudaError_t launch(const Call& call) {
  bool dropped = false;
  if_watched([&](Watch& w) {
    ++w.log.launches;
    dropped = w.tampering.drop_launches;
  });
  const cudaError_t status = begin_step("the kernel launch", cudaErrorLaunchOutOfResources);
  return status != cudaSuccess || dropped ? status : call();
}

// The two kinds of error have the same numbers.
template <class Call>
CUresult driver_launch(const Call& call) {
  return static_cast<CUresult>(launch([&] { return static_cast<cudaError_t>(call()); }));
}

// A launch through a function that was looked up by name must be seen too.
template <class Status>
Status redirect(Status status, const char* name, void** function, unsigned long long flags) {
  if (status != Status{} || *function == nullptr ||
      (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0)
    return status;
  const std::string_view wanted = name;
  if (wanted == "cuLaunchKernel") *function = reinterpret_cast<void*>(cuLaunchKernel);
  if (wanted == "cuLaunchKernelEx") *function = reinterpret_cast<void*>(cuLaunchKernelEx);
  if (wanted == "cuLaunchCooperativeKernel")
    *function = reinterpret_cast<void*>(cuLaunchCooperativeKernel);
  if (wanted == "cuGraphLaunch") *function = reinterpret_cast<void*>(cuGraphLaunch);
  return status;
}

// A real error came later than the made-up one, or the answer would have taken that already.
cudaError_t last_error(cudaError_t real, bool clear) {
  if_watched([&](Watch& w) {
    if (real == cudaSuccess) real = w.last_error;
    if (clear) w.last_error = cudaSuccess;
  });
  return real;
}

}  // namespace

RuntimeWatch::RuntimeWatch(Tampering tampering) {
  const std::scoped_lock lock(mutex);
  watch = Watch{.tampering = tampering, .log = {}};
}

RuntimeWatch::~RuntimeWatch() {
  const std::scoped_lock lock(mutex);
  watch.reset();
}

RuntimeLog RuntimeWatch::log() const {
  const std::scoped_lock lock(mutex);
  return watch->log;
}

void RuntimeWatch::advance_clock(cudaStream_t stream, float milliseconds) const {
  if_watched([&](Watch& w) { w.clocks[stream] += milliseconds; });
}

}  // namespace kernelcraft

using namespace kernelcraft;

extern "C" {

cudaError_t cudaMalloc(void** p, size_t bytes) {
  return allocate(__func__, p, bytes,
                  [&] { return make_stale(REAL(cudaMalloc)(p, bytes), p, bytes); });
}

cudaError_t cudaMallocPitch(void** p, size_t* pitch, size_t width, size_t height) {
  return allocate(__func__, p, width * height,
                  [&] { return REAL(cudaMallocPitch)(p, pitch, width, height); });
}

cudaError_t cudaMallocManaged(void** p, size_t bytes, unsigned flags) {
  return allocate(__func__, p, bytes, [&] { return REAL(cudaMallocManaged)(p, bytes, flags); });
}

cudaError_t cudaMallocAsync(void** p, size_t bytes, cudaStream_t stream) {
  return allocate(__func__, p, bytes, [&] {
    return make_stale(REAL(cudaMallocAsync)(p, bytes, stream), p, bytes, stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** p, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return allocate(__func__, p, bytes, [&] {
    return make_stale(REAL(cudaMallocFromPoolAsync)(p, bytes, pool, stream), p, bytes, stream);
  });
}

cudaError_t cudaMallocHost(void** p, size_t bytes) {
  return allocate(__func__, p, bytes, [&] { return REAL(cudaMallocHost)(p, bytes); });
}

cudaError_t cudaHostAlloc(void** p, size_t bytes, unsigned flags) {
  return allocate(__func__, p, bytes, [&] { return REAL(cudaHostAlloc)(p, bytes, flags); });
}

cudaError_t cudaFree(void* p) { return note_free(p, REAL(cudaFree)(p)); }

cudaError_t cudaFreeAsync(void* p, cudaStream_t stream) {
  return note_free(p, REAL(cudaFreeAsync)(p, stream));
}

cudaError_t cudaFreeHost(void* p) { return note_free(p, REAL(cudaFreeHost)(p)); }

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return note_creation(REAL(cudaStreamCreate)(stream), stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return note_creation(REAL(cudaStreamCreateWithFlags)(stream, flags), stream);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return note_creation(REAL(cudaStreamCreateWithPriority)(stream, flags, priority), stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return note_destruction(REAL(cudaStreamDestroy)(stream), stream);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return note_creation(REAL(cudaEventCreate)(event), event);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return note_creation(REAL(cudaEventCreateWithFlags)(event, flags), event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return note_destruction(REAL(cudaEventDestroy)(event), event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return note_record(REAL(cudaEventRecord)(event, stream), event, stream);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return note_record(REAL(cudaEventRecordWithFlags)(event, stream, flags), event, stream);
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  const cudaError_t status = REAL(cudaEventElapsedTime)(ms, start, end);
  if_watched([&](Watch& w) {
    if (status == cudaSuccess && w.tampering.sets_clocks) *ms = w.stamps[end] - w.stamps[start];
  });
  return status;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy(__func__, to, from, bytes, [&] { return REAL(cudaMemcpy)(to, from, bytes, kind); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy(__func__, to, from, bytes,
              [&] { return REAL(cudaMemcpyAsync)(to, from, bytes, kind, stream); });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  return launch(
      [&] { return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream); });
}

// What <<<...>>> becomes from CUDA 13 on.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is the runtime's
cudaError_t __cudaLaunchKernel(void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return launch(
      [&] { return REAL(__cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared, cudaStream_t stream) {
  return launch([&] {
    return REAL(cudaLaunchCooperativeKernel)(kernel, grid, block, arguments, shared, stream);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return launch([&] { return REAL(cudaLaunchKernelExC)(config, kernel, arguments); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return launch([&] { return REAL(cudaGraphLaunch)(graph, stream); });
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** arguments, void** extra) {
  auto* const real = REAL_DRIVER(cuLaunchKernel);
  return driver_launch([&] {
    return real(kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream,
                arguments, extra);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                          void** extra) {
  auto* const real = REAL_DRIVER(cuLaunchKernelEx);
  return driver_launch([&] { return real(config, kernel, arguments, extra); });
}

CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void** arguments) {
  auto* const real = REAL_DRIVER(cuLaunchCooperativeKernel);
  return driver_launch([&] {
    return real(kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream,
                arguments);
  });
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  auto* const real = REAL_DRIVER(cuGraphLaunch);
  return driver_launch([&] { return real(graph, stream); });
}

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* found) {
  return redirect(REAL_DRIVER(cuGetProcAddress)(name, function, version, flags, found), name,
                  function, flags);
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* found) {
  using Real =
      cudaError_t(const char*, void**, unsigned long long, cudaDriverEntryPointQueryResult*);
  static auto* const real = reinterpret_cast<Real*>(
      dlsym(RTLD_NEXT, __func__));  // REAL would name a deprecated function.
  return redirect(real(name, function, flags, found), name, function, flags);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* found) {
  return redirect(REAL(cudaGetDriverEntryPointByVersion)(name, function, version, flags, found),
                  name, function, flags);
}
#endif

cudaError_t cudaGetLastError() { return last_error(REAL(cudaGetLastError)(), true); }

cudaError_t cudaPeekAtLastError() { return last_error(REAL(cudaPeekAtLastError)(), false); }

}  // extern "C"
