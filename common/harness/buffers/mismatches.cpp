#include "harness/buffers/mismatches.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace kernelcraft {
namespace {

constexpr std::size_t kWarp = 32;
constexpr std::size_t kLargestBlock = 1024;
constexpr std::size_t kLargestTile = 128;

constexpr const char* kRoundUp =
    "the number of blocks is rounded down, or a partial block is mishandled. Round up with "
    "(n + size - 1) / size, and guard each access.";

}  // namespace

void Mismatches::Range::include(const Range& other) {
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
}

bool Mismatches::add(std::size_t index, Symptom symptom) {
  const std::size_t row = index / shape_.pitch;
  const std::size_t col = index % shape_.pitch;
  cells_.add(row, col, symptom == Symptom::unwritten);
  indices_.include({index, index});
  rows_.include({row, row});
  cols_.include({col, col});
  depth_ = std::max(depth_, std::min(shape_.rows - row, shape_.cols - col));
  if (symptom == Symptom::unwritten) ++unwritten_;
  if (empty()) first_symptom_ = symptom;
  return ++count_ == 1;
}

void Mismatches::set_first_values(std::string expected, std::string found) {
  first_expected_ = std::move(expected);
  first_found_ = std::move(found);
}

void Mismatches::merge(const Mismatches& other) {
  if (other.indices_.lowest < indices_.lowest) {
    first_symptom_ = other.first_symptom_;
    set_first_values(other.first_expected_, other.first_found_);
  }
  cells_.merge(other.cells_);
  count_ += other.count_;
  unwritten_ += other.unwritten_;
  indices_.include(other.indices_);
  rows_.include(other.rows_);
  cols_.include(other.cols_);
  depth_ = std::max(depth_, other.depth_);
}

Mismatches::Pattern Mismatches::vector_pattern() const {
  const std::size_t first = indices_.lowest;
  if (first + count_ != shape_.cols) {
    if (count_ == 1) return {"only that one", ""};
    return {fmt::format("between index {} and index {}", first, indices_.highest), ""};
  }
  if (count_ < 4 && first % 4 == 0) {
    return {"at the very end",
            "the elements after the last whole block or vector are left out, or take a path that "
            "has a mistake."};
  }
  if (count_ < std::min(first, kLargestBlock) && first % kWarp == 0) {
    return {"in the last partial block", kRoundUp};
  }
  const std::string where = fmt::format("everything from index {} on", first);
  if (unwritten_ == count_) {
    return {where,
            "the threads do not reach that far. Is the grid large enough, or does each thread "
            "loop? Does the index include blockIdx?"};
  }
  if (count_ == 1) return {"only that one", ""};
  // A few elements can be right by chance, as the bins of a histogram often are.
  if (first < kWarp) return {where, ""};
  return {where,
          "the first part is right, so look at what differs for later blocks or iterations."};
}

Mismatches::Pattern Mismatches::matrix_pattern() const {
  // A few wrong values can lie near an edge by chance.
  const bool shows_a_place = count_ >= 4 || unwritten_ > 0;
  const auto is_edge = [&](std::size_t width, std::size_t extent) {
    return shows_a_place && width < kLargestTile && 2 * width < extent;
  };
  const std::string edge_cause =
      unwritten_ == 0
          ? "the last tile is mishandled. Look at its guards, and at what it takes from beyond its "
            "own edges."
          : fmt::format("{} The grid and the kernel must also agree on whether x is the column.",
                        kRoundUp);
  if (is_edge(shape_.cols - cols_.lowest, shape_.cols)) {
    return {fmt::format("at the right edge, from column {} on", cols_.lowest), edge_cause};
  }
  if (is_edge(shape_.rows - rows_.lowest, shape_.rows)) {
    return {fmt::format("at the bottom edge, from row {} on", rows_.lowest), edge_cause};
  }
  if (is_edge(depth_, std::min(shape_.rows, shape_.cols))) {
    return {"along the right and bottom edges", edge_cause};
  }
  if (count_ == 1) return {"only that one", ""};
  const char* cause = "";
  if (unwritten_ == count_)
    cause = "the grid is too small, or its x and y do not match the indices made from them.";
  if (rows_.lowest == 1 && rows_.highest == shape_.rows - 1) {
    cause = "row 0 is right, so the distance between rows is wrong.";
  }
  return {fmt::format("within rows {} to {} and columns {} to {}", rows_.lowest, rows_.highest,
                      cols_.lowest, cols_.highest),
          cause};
}

// Empty unless what is right ends where a copy or a fill would, given a size that is not in bytes.
std::string Mismatches::cause_by_size(std::size_t element_bytes, bool is_on_host) const {
  const std::size_t first = indices_.lowest;
  const std::size_t count = shape_.elements();
  const bool is_count = element_bytes > 1 && first == count / element_bytes;
  const bool is_pointer = first * element_bytes == sizeof(void*);
  if (first == 0 || (!is_count && !is_pointer)) return "";
  const std::string part = !is_count            ? "only 8"
                           : element_bytes == 2 ? "half"
                           : element_bytes == 4 ? "a quarter"
                           : element_bytes == 8 ? "an eighth"
                                                : "only a part";
  const std::string cure =
      is_count ? fmt::format("Its size is in bytes, so multiply the number of elements by {}.",
                             element_bytes)
               : "sizeof of a pointer gives 8, whatever it points to.";
  const bool is_whole_tail = first + count_ == count;
  if (is_on_host && is_whole_tail && unwritten_ + 1 >= count_)
    return fmt::format("{} of the bytes were copied back. Look at the copy. {}", part, cure);
  if (first_symptom_ == Symptom::added_to_poison)
    return fmt::format("{} of the bytes were cleared. Look at the memset. {}", part, cure);
  return "";
}

std::string Mismatches::likely_cause(const Pattern& pattern) const {
  if (unwritten_ == shape_.elements()) {
    return "no kernel was launched, or it stores nothing, or its result never reaches the output.";
  }
  if (first_symptom_ == Symptom::not_a_number) {
    return "a read outside an input, or of a variable or memory that nothing has set. Outputs "
           "start as garbage, not as zeros. Arithmetic gives NaN once exp of a large number has "
           "overflowed, and for 0 / 0, as when all the terms of a sum have underflowed.";
  }
  if (first_symptom_ == Symptom::added_to_poison && indices_.lowest > 0) {
    return "the answer adds to what the output held, and clears only the part before that element.";
  }
  if (first_symptom_ == Symptom::added_to_poison) {
    return "the answer adds to what the output held. Outputs start as garbage, so clear them.";
  }
  return pattern.cause;
}

Fault Mismatches::describe(const std::string& buffer, std::size_t element_bytes, bool is_on_host,
                           std::size_t compared) const {
  if (empty()) return std::nullopt;
  std::string text = fmt::format(
      "{} should be {}, but {}.", shape_.element_name(buffer, indices_.lowest), first_expected_,
      first_symptom_ == Symptom::unwritten ? "was never written" : "is " + first_found_);

  Pattern pattern;
  const char* state = unwritten_ == count_ ? "never written" : "wrong";
  if (count_ > 1 && count_ == compared && compared < shape_.elements()) {
    text += fmt::format("\nAll {} elements that were compared are {}.", count_, state);
    if (unwritten_ == count_)
      pattern.cause =
          "no kernel was launched, or it stores nothing, as when a size overflows to 0.";
  } else if (count_ < shape_.elements()) {
    pattern = shape_.is_matrix ? matrix_pattern() : vector_pattern();
    text += fmt::format("\n{} of {} elements {} {}: {}.", count_, shape_.elements(),
                        count_ == 1 ? "is" : "are", state, pattern.place);
  } else if (count_ > 1) {
    text += fmt::format("\nAll {} elements are {}.", count_, state);
  }
  if (unwritten_ > 0 && unwritten_ < count_) {
    text += fmt::format(" Never written: {}.", unwritten_);
  }
  std::string cause = cause_by_size(element_bytes, is_on_host);
  if (cause.empty()) cause = likely_cause(pattern);
  if (!cause.empty()) text += kLikelyCause + cause;
  return text;
}

}  // namespace kernelcraft
