#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <vector>

#include <fmt/format.h>

#include "harness/buffers/buffer.hpp"
#include "harness/buffers/mismatches.hpp"
#include "harness/tolerance.hpp"

namespace kernelcraft {

// The part of Output that does not depend on the element's C++ type.
class PoisonedBuffer : public Buffer {
 public:
  // As a float it is a NaN that no arithmetic produces.
  static constexpr std::uint32_t kPoison = 0xFFA5C3E1;

  void refresh(std::uint64_t key) override;
  Fault stray_write() const override;

 protected:
  using Buffer::Buffer;

 private:
  void restore(Stretch elements) override;
};

// What a test can ask of a buffer that the answer writes.
template <class T, class Base>
class Written : public Base {
 public:
  using Base::shape;

  // For the answer.
  T* data() const { return reinterpret_cast<T*>(this->payload()); }

  // Compares every element with `oracle(index)` or `oracle(row, col)`, which returns either the
  // exact value or an Approximately. The oracle is called from several threads at once.
  template <class Oracle>
  Fault compare(const Oracle& oracle) const {
    return this->compare_rows([&](const std::byte* first, std::size_t row, std::size_t begin,
                                  std::size_t end, Mismatches& wrong) {
      for (std::size_t col = begin; col < end; ++col) {
        const T found = reinterpret_cast<const T*>(first)[col - begin];
        if constexpr (std::is_invocable_v<Oracle, std::size_t, std::size_t>) {
          judge(row * shape().pitch + col, oracle(row, col), found, wrong);
        } else {
          judge(row * shape().pitch + col, oracle(row * shape().cols + col), found, wrong);
        }
      }
    });
  }

  // What the answer wrote, for a test that is no comparison element by element.
  std::vector<T> values() const {
    this->require_whole();
    return values_in(0, shape().elements_with_padding());
  }

  // Some elements as they are, even where a sample of the blocks has left them unfinished.
  std::vector<T> values_in(std::size_t begin, std::size_t end) const {
    std::vector<T> part(end - begin);
    this->read(begin * sizeof(T), std::as_writable_bytes(std::span(part)));
    return part;
  }

  // What an element of at least four bytes holds until it is written.
  static T poison() {
    T value{};
    fill_with_word(std::as_writable_bytes(std::span(&value, 1)), PoisonedBuffer::kPoison);
    return value;
  }

  // A poisoned byte looks like any other, so only wider elements can tell.
  static bool is_poison(T value) {
    const T unwritten = poison();
    return sizeof(T) >= sizeof PoisonedBuffer::kPoison &&
           std::ranges::equal(std::as_bytes(std::span(&value, 1)),
                              std::as_bytes(std::span(&unwritten, 1)));
  }

 protected:
  using Base::Base;

 private:
  template <class Expected>
  static void judge(std::size_t index, Expected expected, T found, Mismatches& wrong) {
    if constexpr (std::is_same_v<Expected, Approximately>) {
      if (expected.accepts(found) || !wrong.add(index, symptom(T(expected.value), found))) return;
      wrong.set_first_values(
          fmt::format("{} (within {:.2g})", T(expected.value), expected.tolerance),
          fmt::format("{}", found));
    } else {
      if (found == T(expected) || !wrong.add(index, symptom(T(expected), found))) return;
      wrong.set_first_values(fmt::format("{}", T(expected)), fmt::format("{}", found));
    }
  }

  static Symptom symptom(T expected, T found) {
    if (is_poison(found)) return Symptom::unwritten;
    if constexpr (std::is_floating_point_v<T>) {
      return std::isnan(found) ? Symptom::not_a_number : Symptom::differs;
    } else {
      using Bits = std::make_unsigned_t<T>;
      return is_poison(T(Bits(found) - Bits(expected))) ? Symptom::added_to_poison
                                                        : Symptom::differs;
    }
  }
};

// A buffer that is poisoned before every call, so that an answer must write all of it.
template <class T>
class Output : public Written<T, PoisonedBuffer> {
 public:
  Output(Problem& problem, std::string name, Shape shape, Memory memory = Memory::device)
      : Written<T, PoisonedBuffer>(problem, std::move(name), shape, sizeof(T), memory) {}
};

}  // namespace kernelcraft
