#include "harness/device/leaks.hpp"

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "harness/device/interposing.hpp"
#include "harness/device/ledger.hpp"
#include "harness/session.hpp"

namespace kernelcraft {
namespace {

struct Books {
  std::mutex mutex;
  Ledger ledger;
  std::optional<std::size_t> refused_in_call;  // bytes
};

// Never destroyed: static objects free their memory too.
Books& books() {
  static Books& the_books = *new Books;
  return the_books;
}

[[noreturn]] void stop_for_leak(const std::string& what) {
  session().send({Event::Type::leaked,
                  what + "\nFree what a call allocates before it returns, or keep one buffer and "
                         "use it again."});
  std::fflush(stdout);
  std::_Exit(EXIT_FAILURE);
}

// Ends the process, because neither the answer nor the test can go on without memory.
void stop_if_leak_explains(std::size_t refused) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  cudaMemGetInfo(&free_bytes, &total_bytes);
  const std::size_t missing = free_bytes < refused ? refused - free_bytes : refused;
  const std::size_t leaked = books().ledger.leaked_bytes(refused);
  if (leaked < missing) return;
  stop_for_leak(
      fmt::format("The answer leaks, and memory has run out: {} MiB that its earlier calls "
                  "allocated were never freed.",
                  leaked >> 20));
}

// The two kinds of error have the same numbers.
CUresult note_driver_allocation(CUresult status, CUdeviceptr* address, std::size_t bytes) {
  note_allocation(static_cast<cudaError_t>(status), reinterpret_cast<void**>(address), bytes);
  return status;
}

CUresult note_driver_release(CUresult status, CUdeviceptr address) {
  note_release(static_cast<cudaError_t>(status), reinterpret_cast<void*>(address));
  return status;
}

}  // namespace

void note_call_begun(const std::string& shape) {
  const std::scoped_lock lock(books().mutex);
  books().ledger.begin_call(shape);
}

void note_call_ended() {
  const std::scoped_lock lock(books().mutex);
  books().ledger.end_call();
  // Only now is it known what this call has left behind.
  if (const auto refused = std::exchange(books().refused_in_call, {}))
    stop_if_leak_explains(*refused);
  if (const std::size_t leaked = books().ledger.steadily_leaked_bytes(); leaked > 0) {
    stop_for_leak(
        fmt::format("The answer leaks, and memory would run out in the end: call after call "
                    "allocates some and never frees it, {} bytes or more by now.",
                    leaked));
  }
}

cudaError_t note_allocation(cudaError_t status, void* const* address, std::size_t bytes) {
  if (bytes == 0) return status;
  const std::scoped_lock lock(books().mutex);
  if (status == cudaSuccess) books().ledger.add(*address, bytes);
  if (status != cudaErrorMemoryAllocation) return status;
  stop_if_leak_explains(bytes);
  if (books().ledger.is_in_call()) books().refused_in_call = bytes;
  return status;
}

cudaError_t note_release(cudaError_t status, const void* address) {
  const std::scoped_lock lock(books().mutex);
  if (status == cudaSuccess) books().ledger.remove(address);
  return status;
}

}  // namespace kernelcraft

using namespace kernelcraft;

// The ways to allocate that neither runtime_watch.cpp nor handles.cpp sees.
extern "C" {

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitchedDevPtr, cudaExtent extent) {
  return note_allocation(REAL(cudaMalloc3D)(pitchedDevPtr, extent),
                         reinterpret_cast<void**>(pitchedDevPtr),
                         extent.width * extent.height * extent.depth);
}

CUresult cuMemAlloc(CUdeviceptr* dptr, size_t bytesize) {
  return note_driver_allocation(REAL_DRIVER(cuMemAlloc)(dptr, bytesize), dptr, bytesize);
}

CUresult cuMemAllocAsync(CUdeviceptr* dptr, size_t bytesize, CUstream hStream) {
  return note_driver_allocation(REAL_DRIVER(cuMemAllocAsync)(dptr, bytesize, hStream), dptr,
                                bytesize);
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return note_driver_release(REAL_DRIVER(cuMemFree)(dptr), dptr);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
  return note_driver_release(REAL_DRIVER(cuMemFreeAsync)(dptr, hStream), dptr);
}

}  // extern "C"
