#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "harness/given.hpp"
#include "harness/simulator.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

// Defined in fill_halves.cuh, which the exercise's fixtures.cu includes.
void fill_halves(__half* halves, std::size_t count, Values values, std::uint64_t key);

// Random halves, made on the GPU if there is one. A half must hold each of `values` exactly.
class HalfInput : public Given<__half> {
 public:
  HalfInput(Problem& problem, std::string name, Shape shape, Values values)
      : Given(problem, std::move(name), shape), values_(values) {}

  // Call it in prepare().
  void draw(std::uint64_t key) {
    key_ = key;
    if (!is_simulated()) {
      produce([&](__half* halves) { fill_halves(halves, shape().elements(), values_, key_); });
      return;
    }
    std::vector<__half> halves(shape().elements());
    for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = __float2half((*this)[i]);
    assign(halves);
  }

  float operator[](std::size_t index) const { return values_.at<float>(key_, index); }

 private:
  Values values_;
  std::uint64_t key_ = 0;
};

}  // namespace kernelcraft
