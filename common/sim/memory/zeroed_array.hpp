#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

namespace sim {

/// An array that starts as zero bytes. Large ones cost memory only for the pages that are written,
/// which is what keeps sparse bookkeeping for big allocations affordable.
template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(std::size_t count) {
    // calloc does not promise to leave pages untouched.
    const std::size_t bytes = (count + 1) * sizeof(T);
    const bool mapped = bytes >= kMappedFrom;
    void* start = mapped ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                         : std::calloc(bytes, 1);
    if (!start || start == MAP_FAILED) throw std::bad_alloc();
    items_ = {static_cast<T*>(start), Free{mapped ? bytes : 0}};
  }

  T* data() const { return items_.get(); }
  T& operator[](std::size_t index) const { return items_.get()[index]; }

 private:
  static constexpr std::size_t kMappedFrom = 1 << 20;

  struct Free {
    std::size_t mapped_bytes;

    void operator()(T* items) const {
      mapped_bytes != 0 ? void(munmap(items, mapped_bytes)) : std::free(items);
    }
  };
  std::unique_ptr<T, Free> items_;
};

}  // namespace sim
