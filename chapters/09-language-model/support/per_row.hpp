#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace kernelcraft {

// What an oracle needs to know of a whole row, such as its sum. It is computed when it is first
// asked for, by any thread, so a huge problem pays only for the rows that are compared.
template <class T>
class PerRow {
 public:
  PerRow(std::size_t rows, std::function<T(std::size_t row)> compute)
      : compute_(std::move(compute)), is_known_(rows), values_(rows) {}

  const T& operator[](std::size_t row) const {
    std::call_once(is_known_[row], [&] { values_[row] = compute_(row); });
    return values_[row];
  }

 private:
  std::function<T(std::size_t)> compute_;
  mutable std::vector<std::once_flag> is_known_;
  mutable std::vector<T> values_;
};

}  // namespace kernelcraft
