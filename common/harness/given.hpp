#pragma once

// Buffers whose content the test chooses, for data with a structure: a graph, a tree, a picture.

#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "harness/output.hpp"

namespace kernelcraft {

// The part of Given and InOut that does not depend on the element's C++ type.
class ChosenBuffer : public Buffer {
 public:
  // Puts the chosen content back.
  void refresh(std::uint64_t key) override;

 protected:
  ChosenBuffer(Problem& problem, std::string name, Shape shape, std::size_t element_bytes,
               Memory memory);

  void choose(std::span<const std::byte> content);
  void choose_on_device(const std::function<void(std::byte*)>& launch);
  void read_chosen(std::span<std::byte> content) const { chosen_.read(0, content); }
  Fault first_change() const;

 private:
  bool can_be_sparse() const override { return false; }

  Allocation chosen_;
};

template <class T>
class Chosen : public ChosenBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // Sets every element, padding included. Call it in the constructor, or in prepare().
  void assign(std::span<const T> elements) { choose(std::as_bytes(elements)); }

  // The same by a kernel of the test, on the default stream. For device memory only.
  void produce(const std::function<void(T*)>& launch) {
    choose_on_device([&](std::byte* content) { launch(reinterpret_cast<T*>(content)); });
  }

  // What the answer was given, whatever it did to the buffer since.
  std::vector<T> before() const {
    std::vector<T> all(shape().elements_with_padding());
    read_chosen(std::as_writable_bytes(std::span(all)));
    return all;
  }

 protected:
  using ChosenBuffer::ChosenBuffer;
};

// An input that the answer must not change. It holds zeros until it is assigned.
template <class T>
class Given : public Chosen<T> {
 public:
  Given(Problem& problem, std::string name, Shape shape, Memory memory = Memory::device)
      : Chosen<T>(problem, std::move(name), shape, sizeof(T), memory) {
    this->declare_input();
  }

  const T* data() const { return reinterpret_cast<const T*>(this->payload()); }
  std::vector<T> values() const { return this->before(); }

  bool is_input() const override { return true; }
  Fault changed_input() const override { return this->first_change(); }
};

// A buffer that the answer updates in place. It has data(), values() and compare() as Output has.
template <class T>
class InOut : public Written<T, Chosen<T>> {
 public:
  InOut(Problem& problem, std::string name, Shape shape, Memory memory = Memory::device)
      : Written<T, Chosen<T>>(problem, std::move(name), shape, sizeof(T), memory) {}

  bool is_input() const override { return true; }
};

}  // namespace kernelcraft
