#pragma once

#include <map>

#include "ptx/basics.hpp"
#include "sim/runtime/api_error.hpp"

namespace sim {

/// Objects that programs know by an opaque handle. Handles are never reused, so a stale one is
/// always refused.
template <class Object, class Handle, cudaError_t kInvalid = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  Handle add(Object object) {
    objects.emplace(++last_, std::move(object));
    return reinterpret_cast<Handle>(kFirst + last_ * kSpacing);
  }

  Object& at(Handle handle) {
    const auto found = objects.find(number_of(handle));
    if (found == objects.end()) refuse(handle);
    return found->second;
  }

  void remove(Handle handle) {
    if (objects.erase(number_of(handle)) == 0) refuse(handle);
  }

  /// Counts from 1 in order of creation.
  static u64 number_of(Handle handle) {
    return (reinterpret_cast<u64>(handle) - kFirst) / kSpacing;
  }

  std::map<u64, Object> objects;

 private:
  [[noreturn]] void refuse(Handle handle) const {
    const char* what = std::is_same_v<Handle, cudaStream_t>  ? "The stream"
                       : std::is_same_v<Handle, cudaEvent_t> ? "The event"
                                                             : "What its handle stands for";
    const bool has_existed = number_of(handle) - 1 < last_;
    reject(kInvalid, what, has_existed ? " has been destroyed already." : " was never created.");
  }

  static constexpr u64 kFirst = 0x1000;
  static constexpr u64 kSpacing = 16;

  u64 last_ = 0;
};

}  // namespace sim
