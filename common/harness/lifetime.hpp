#pragma once

// For an API of three functions: one creates an object, one uses it, and one destroys it.

#include <cuda_runtime_api.h>

#include <functional>
#include <map>

#include "harness/calls.hpp"
#include "harness/fault.hpp"

namespace kernelcraft {

enum class Lifetime {
  one_call,       // each call creates and destroys the object, and must leak nothing
  whole_problem,  // only the first call of an implementation creates it, and that is never timed
};

// Runs the three steps of an object's life, and names what they got and did not give back: from the
// CUDA runtime, or the object itself from `new`.
Fault leak_of(const std::function<const void*()>& create, const std::function<void()>& work,
              const std::function<void()>& destroy);

template <class Object>
class AnswerObject {
 public:
  using Destroy = void (*)(Object*);

  explicit AnswerObject(Lifetime lifetime) : lifetime_(lifetime) {}
  AnswerObject(const AnswerObject&) = delete;
  AnswerObject& operator=(const AnswerObject&) = delete;

  ~AnswerObject() {
    if (cudaDeviceSynchronize() != cudaSuccess) return;
    for (const auto& [destroy, object] : kept_) {
      const InAnswer running("an object that is being destroyed");
      destroy(object);
    }
    cudaGetLastError();  // the cases with Lifetime::one_call judge destroying
  }

  void use(const std::function<Object*()>& create, const std::function<void(Object*)>& work,
           Destroy destroy) {
    if (lifetime_ == Lifetime::whole_problem) {
      if (!kept_.contains(destroy)) kept_.emplace(destroy, made_by(create));
      work(kept_.at(destroy));
      return;
    }
    Object* object = nullptr;
    leak_ = leak_of([&] { return object = made_by(create); }, [&] { work(object); },
                    [&] { destroy(object); });
  }

  const Fault& leak() const { return leak_; }

 private:
  // Creating is given no stream, so whatever it queues has the GPU to itself.
  static Object* made_by(const std::function<Object*()>& create) {
    cudaDeviceSynchronize();
    Object* object = create();
    cudaDeviceSynchronize();
    return object;
  }

  Lifetime lifetime_;
  std::map<Destroy, Object*> kept_;  // each implementation has its own function to destroy
  Fault leak_;
};

}  // namespace kernelcraft
