#pragma once

#include <functional>
#include <type_traits>

#include "harness/output.hpp"

namespace kernelcraft {

// The part of Computed and ComputedInOut that does not depend on the element's C++ type.
class ComputedBuffer : public Buffer {
 public:
  void refresh(std::uint64_t key) override;
  bool is_input() const override { return true; }
  Fault changed_input() const override;

 protected:
  using Buffer::Buffer;

  std::uint64_t key_ = 0;
};

template <class T>
class ByFormula : public ComputedBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // It is called from several threads at once. random_bits(key, index) gives it random values.
  using Formula = std::function<T(std::uint64_t key, std::size_t index)>;

  // What the answer was given, whatever it did to the buffer since.
  T operator[](std::size_t index) const { return formula_(key_, index); }

 protected:
  ByFormula(Problem& problem, std::string name, Shape shape, Formula formula)
      : ComputedBuffer(problem, std::move(name), shape, sizeof(T), Memory::device),
        formula_(std::move(formula)) {}

 private:
  void compute(Stretch elements, std::byte* into) const override {
    for (std::size_t i = 0; i < elements.size(); ++i) {
      reinterpret_cast<T*>(into)[i] = (*this)[elements.begin + i];
    }
  }

  Formula formula_;
};

// An input with a structure that is too large for Given: each element is a function of a key, which
// changes with every call, and of its index. A huge one takes no memory on the simulator.
//   Computed<int> world{*this, "world", n, [](std::uint64_t, std::size_t i) { return i / 100; }};
template <class T>
class Computed : public ByFormula<T> {
 public:
  Computed(Problem& problem, std::string name, Shape shape, typename ByFormula<T>::Formula formula)
      : ByFormula<T>(problem, std::move(name), shape, std::move(formula)) {
    this->declare_input();
  }

  const T* data() const { return reinterpret_cast<const T*>(this->payload()); }
};

// The same for a buffer that the answer updates in place. It has data() and compare() as Output
// has.
template <class T>
class ComputedInOut : public Written<T, ByFormula<T>> {
 public:
  ComputedInOut(Problem& problem, std::string name, Shape shape,
                typename ByFormula<T>::Formula formula)
      : Written<T, ByFormula<T>>(problem, std::move(name), shape, std::move(formula)) {
    this->declare_computed();
  }
};

}  // namespace kernelcraft
