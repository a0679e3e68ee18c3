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

// Notes what this thread gets from operator new, and gives to operator delete, while it lives.
class HeapWatch {
 public:
  HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;
  ~HeapWatch();

  std::set<const void*> made;
  std::set<const void*> deleted;
};

}  // namespace kernelcraft
