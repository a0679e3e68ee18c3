#pragma once

#include <vector>

#include "harness/buffers/buffer.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

// The part of Input that does not depend on the element's C++ type.
class GeneratedBuffer : public Buffer {
 public:
  void refresh(std::uint64_t key) override;
  bool is_input() const override { return true; }
  Fault changed_input() const override;

 protected:
  GeneratedBuffer(Problem& problem, std::string name, Shape shape, Recipe recipe, Memory memory);

  const Recipe& recipe() const { return recipe_; }
  void generate_on_host(void* destination) const;

 private:
  void compute(Stretch elements, std::byte* into) const override;
  std::size_t first_changed() const;

  Recipe recipe_;
};

// A buffer that has new random values for every call, and that the answer must not change.
template <class T>
class Input : public GeneratedBuffer {
 public:
  Input(Problem& problem, std::string name, Shape shape, Values values,
        Memory memory = Memory::device)
      : GeneratedBuffer(problem, std::move(name), shape, {element_of<T>(), values}, memory) {}

  // For the answer.
  const T* data() const { return reinterpret_cast<const T*>(payload()); }

  // For the oracle: what the answer was given, whatever it did to the buffer since.
  T operator[](std::size_t index) const {
    return recipe().values.template at<T>(recipe().key, index);
  }
  T operator()(std::size_t row, std::size_t col) const {
    return (*this)[row * shape().pitch + col];
  }

  // The same values at once, for an oracle that reads each of them many times.
  std::vector<T> values() const {
    std::vector<T> all(shape().elements_with_padding());
    generate_on_host(all.data());
    return all;
  }
};

}  // namespace kernelcraft
