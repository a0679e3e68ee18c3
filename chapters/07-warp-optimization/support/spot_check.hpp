#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "harness/cuda_errors.hpp"
#include "harness/fault.hpp"
#include "harness/shape.hpp"
#include "harness/simulator.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

// For an output that is too long for its oracle: looks at runs of `run` items, at both ends and at
// places drawn from `key`. An item is a row of a matrix, or an element of a vector.
// `check(index, first_element)` returns an item's fault.
template <class Written, class Check>
Fault spot_check(const Written& output, std::size_t run, std::uint64_t key, const Check& check) {
  using Element = std::remove_pointer_t<decltype(output.data())>;
  constexpr std::size_t kRuns = 64;
  const Shape& shape = output.shape();
  const std::size_t width = shape.is_matrix ? shape.pitch : 1;
  const std::size_t last_start = (shape.is_matrix ? shape.rows : shape.cols) - run;

  // Only values() knows whether the simulator has left out blocks.
  const std::vector<Element> all = is_simulated() ? output.values() : std::vector<Element>();
  const Element* source = is_simulated() ? all.data() : output.data();
  std::vector<Element> found(run * width);
  for (std::size_t number = 0; number < kRuns; ++number) {
    const std::size_t start =
        number < 2 ? number * last_start : random_bits(key, number) % (last_start + 1);
    require_cuda(cudaMemcpy(found.data(), source + start * width, found.size() * sizeof(Element),
                            cudaMemcpyDefault),
                 "read an output");
    for (std::size_t i = 0; i < run; ++i) {
      if (Fault fault = check(start + i, &found[i * width])) return fault;
    }
  }
  return std::nullopt;
}

}  // namespace kernelcraft
