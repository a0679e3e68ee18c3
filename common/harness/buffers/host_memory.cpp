// A problem at a contract's limit has buffers of many gigabytes. An answer that mirrors them on the
// host would exhaust the machine before any check could say that the work belongs on the GPU. So
// the harness defines operator new, which a module finds first, and refuses that. That also
// lets it see whether an answer deletes what it has made.

#include "harness/buffers/host_memory.hpp"

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

namespace kernelcraft {
namespace {

constexpr std::size_t kMostBytes = std::size_t{1} << 30;

std::atomic<bool> is_limited = false;

struct TooMuchHostMemory : std::bad_alloc {
  const char* what() const noexcept override {
    return "it asks for a gigabyte or more of host memory.\nThe data is on the GPU already. Do the "
           "work there, in a kernel.";
  }
};

thread_local HeapWatch* heap_watch = nullptr;

void* noted(void* memory) {
  // The record allocates too, so the watch rests meanwhile.
  if (HeapWatch* watch = std::exchange(heap_watch, nullptr)) {
    watch->made.insert(memory);
    heap_watch = watch;
  }
  return memory;
}

}  // namespace

HeapWatch::HeapWatch() { heap_watch = this; }

HeapWatch::~HeapWatch() { heap_watch = nullptr; }

HostMemoryLimit::HostMemoryLimit(bool applies) { is_limited = applies; }

HostMemoryLimit::~HostMemoryLimit() { is_limited = false; }

}  // namespace kernelcraft

void* operator new(std::size_t bytes) {
  if (bytes >= kernelcraft::kMostBytes && kernelcraft::is_limited) {
    throw kernelcraft::TooMuchHostMemory();
  }
  if (void* memory = std::malloc(bytes == 0 ? 1 : bytes)) return kernelcraft::noted(memory);
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  kernelcraft::HeapWatch* watch = kernelcraft::heap_watch;
  if (watch != nullptr && memory == watch->awaited) watch->is_deleted = true;
  std::free(memory);
}
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
