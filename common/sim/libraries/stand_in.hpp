// What the stand-ins for closed libraries have in common.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <set>
#include <string>
#include <vector>

#include "sim/runtime/library_calls.hpp"

namespace sim {

/// The handles that a library has given out, so that any other gets a status and not a crash.
template <class Object>
class LiveObjects {
 public:
  static Object* add(Object object) {
    const std::lock_guard lock(all().mutex);
    return *all().objects.insert(new Object(std::move(object))).first;
  }
  static bool has(Object* object) {
    const std::lock_guard lock(all().mutex);
    return all().objects.contains(object);
  }
  static void remove(Object* object) {
    const std::lock_guard lock(all().mutex);
    if (all().objects.erase(object) != 0) delete object;
  }

 private:
  struct All {
    std::mutex mutex;
    std::set<Object*> objects;
  };
  // Never destroyed: programs free their handles from their own static destructors.
  static All& all() {
    static All& only = *new All;
    return only;
  }
};

/// Fills in the rest of `call`, and queues it.
inline cudaError_t queue(LibraryCall call, const std::vector<const void*>& pointers,
                         std::function<void()> work) {
  using Work = std::function<void()>;
  call.pointers = pointers.data();
  call.pointer_count = pointers.size();
  call.context = new Work(std::move(work));
  call.release = [](void* context) { delete static_cast<Work*>(context); };
  call.run = [](void* context) {
    try {
      (*static_cast<Work*>(context))();
    } catch (const std::bad_alloc&) {
      kernelcraft_sim_refuse_library_call(
          "a library call that needs more memory than the host has");
    }
  };
  return kernelcraft_sim_queue_library_call(call);
}

}  // namespace sim
