#pragma once

#include <set>

namespace kernelcraft {

// While this lives and `applies`, operator new refuses a gigabyte or more at once.
class HostMemoryLimit {
 public:
  explicit HostMemoryLimit(bool applies);
  HostMemoryLimit(const HostMemoryLimit&) = delete;
  HostMemoryLimit& operator=(const HostMemoryLimit&) = delete;
  ~HostMemoryLimit();
};

// While it lives, this notes what its thread gets from operator new, and whether that deletes
// `awaited`.
class HeapWatch {
 public:
  HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;
  ~HeapWatch();

  std::set<const void*> made;
  const void* awaited = nullptr;
  bool is_deleted = false;
};

}  // namespace kernelcraft
