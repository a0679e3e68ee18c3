#include "harness/input.hpp"

#include <algorithm>
#include <mutex>

#include "base/parallel.hpp"
#include "harness/buffers/kernels.hpp"

namespace kernelcraft {
namespace {

std::size_t size_of_element(Element element) {
  std::size_t bytes = 0;
  with_type(element, [&](auto sample) { bytes = sizeof sample; });
  return bytes;
}

}  // namespace

GeneratedBuffer::GeneratedBuffer(Problem& problem, std::string name, Shape shape, Recipe recipe,
                                 Memory memory)
    : Buffer(problem, std::move(name), shape, size_of_element(recipe.element), memory),
      recipe_(recipe) {
  declare_input();
}

void GeneratedBuffer::refresh(std::uint64_t key) {
  recipe_.key = key;
  if (is_sparse()) return;
  // Managed memory is written by the host, so that its pages start there.
  if (suits_kernels() && memory() != Memory::managed) {
    kernels::generate(payload(), shape().elements_with_padding(), recipe_);
  } else {
    write_from_host([&](std::byte* content) { generate_on_host(content); });
  }
}

void GeneratedBuffer::compute(Stretch elements, std::byte* into) const {
  with_type(recipe_.element, [&]<class T>(T) {
    const Recipe recipe = recipe_;  // a copy, which the stores below cannot alias
    for (std::size_t i = 0; i < elements.size(); ++i) {
      reinterpret_cast<T*>(into)[i] = recipe.values.at<T>(recipe.key, elements.begin + i);
    }
  });
}

void GeneratedBuffer::generate_on_host(void* destination) const {
  parallel_ranges(shape().elements_with_padding(), 1 << 18, [&](auto begin, auto end) {
    compute({begin, end}, static_cast<std::byte*>(destination) + begin * element_bytes());
  });
}

std::size_t GeneratedBuffer::first_changed() const {
  std::size_t lowest = shape().elements_with_padding();
  if (suits_kernels()) return kernels::first_changed(payload(), lowest, recipe_);

  std::mutex mutex;
  with_type(recipe_.element, [&]<class T>(T) {
    inspect([&](const std::byte* first, std::size_t begin, std::size_t end) {
      const auto* found = reinterpret_cast<const T*>(first);
      std::size_t i = begin;
      while (i < end && found[i - begin] == recipe_.values.at<T>(recipe_.key, i)) ++i;
      const std::scoped_lock lock(mutex);
      if (i < end) lowest = std::min(lowest, i);
    });
  });
  return lowest;
}

Fault GeneratedBuffer::changed_input() const { return changed_at(first_changed()); }

}  // namespace kernelcraft
