#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/allocation.hpp"
#include "harness/fault.hpp"
#include "harness/shape.hpp"

namespace kernelcraft {

class Mismatches;
class Problem;

// Memory that an answer is given, between two guard zones that show a stray write. As floats
// the guards are NaN, so a stray read spoils the result that it goes into.
class Buffer {
 public:
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  const std::string& name() const { return name_; }
  const Shape& shape() const { return shape_; }
  Memory memory() const { return allocation_.memory(); }
  std::size_t bytes() const { return shape_.elements_with_padding() * element_bytes_; }
  std::size_t pitch_bytes() const { return shape_.pitch * element_bytes_; }
  bool holds(const void* address) const;

  // Gives an input new values, and poisons an output.
  virtual void refresh(std::uint64_t key) = 0;

  virtual bool is_input() const { return false; }
  bool is_read_only() const { return is_read_only_; }
  virtual Fault stray_write() const;
  virtual Fault changed_input() const { return std::nullopt; }

  // For an input of which every element counts towards a result that a sample of blocks cannot
  // check, such as a sum. A sample that stays far from one of its ends is then a fault.
  void must_be_read_whole();
  bool counts_to_its_end() const { return must_be_read_whole_; }
  Fault unread_part() const;
  // Of the partial results that a sample has made from it.
  Fault unread_results() const;
  // The sample has left out much of it, but has too few blocks to prove anything.
  bool looks_unread() const;

  // For a counter that hands out the slots of a list, so many in all. A sample of blocks then gets
  // late slots as well as the first ones.
  void hands_out(std::size_t slots);

  // In a [large] case, too large to be looked at whole.
  bool is_huge() const { return is_huge_; }
  // After a call with a ration of instructions: learns which parts can be compared.
  void take_stock();
  // Whether the simulator left out blocks, and nothing that the others wrote here can be trusted.
  bool is_unknown() const { return known_ && known_->empty(); }

  // Whether it has exact values, or a large part that every block of the sample has missed.
  bool is_known_in_parts() const { return known_ && !known_->empty(); }

  // Whether the last block of the sample stopped short of the end. Only a whole run can tell if
  // another block would have written the rest, or read it if all must be read.
  bool looks_short() const { return looks_short_; }

  // Thrown by an attempt to read all of a buffer that is known only in parts.
  struct OnlyPartlyKnown {};

 protected:
  struct Stretch {
    std::size_t begin, end;  // in elements

    std::size_t size() const { return end - begin; }
  };

  Buffer(Problem& problem, std::string name, Shape shape, std::size_t element_bytes, Memory memory);

  // Call it from the constructor of a buffer that the answer must not change.
  void declare_input();
  // Likewise of one that it updates, and whose content compute() gives.
  void declare_computed();
  // A huge buffer on the simulator is not filled. An input is computed where a kernel reads it, and
  // an output is poisoned only where it is looked at and was not written.
  bool is_sparse() const;
  virtual bool can_be_sparse() const { return true; }
  virtual void compute(Stretch, std::byte* /*into*/) const {}
  virtual void restore(Stretch) {}

  std::byte* payload() const { return allocation_.data() + guard_bytes_; }
  std::size_t element_bytes() const { return element_bytes_; }
  bool is_bare() const { return guard_bytes_ == 0; }

  // Large buffers are filled and compared where they are, by the harness's kernels.
  bool suits_kernels() const;
  bool misses_the_last_item(std::size_t end_of_reads) const;

  // Lets `produce` write the whole content on the host.
  void write_from_host(const std::function<void(std::byte*)>& produce);
  void write(std::size_t offset, std::span<const std::byte> bytes);
  void require_whole() const;
  void read(std::size_t offset, std::span<std::byte> bytes) const;

  // Shows the elements that are known to `inspect` in ranges, on several threads at once. `first`
  // points at element `begin`.
  using Inspector = std::function<void(const std::byte* first, std::size_t begin, std::size_t end)>;
  void inspect(const Inspector& inspector) const;

  // `compare` sees runs of elements that lie in one row. `first` points at (row, begin).
  using RowComparer = std::function<void(const std::byte* first, std::size_t row, std::size_t begin,
                                         std::size_t end, Mismatches&)>;
  Fault compare_rows(const RowComparer& compare) const;

  // The fault of having changed this element of an input, unless the index is past the end.
  Fault changed_at(std::size_t index) const;

 private:
  friend class Exhibit;

  static bool counts_as_huge(const Problem& problem, Memory memory, std::size_t bytes);
  static void compute_bytes(void* buffer, std::size_t offset, std::size_t bytes, void* into);
  void describe();
  std::vector<Stretch> windows() const;
  std::string remark_on_sample() const;
  std::string none_of_them(const char* verb, Stretch elements) const;
  std::vector<std::byte> guard_pattern() const;
  std::vector<std::size_t> damaged_bytes(std::size_t guard_offset) const;

  std::string name_;
  Shape shape_;
  std::size_t element_bytes_;
  std::size_t guard_bytes_;
  bool is_huge_;
  Allocation allocation_;
  std::uint32_t guard_word_;
  bool is_read_only_ = false;
  bool is_computed_ = false;
  bool must_be_read_whole_ = false;
  std::size_t slots_ = 0;

  std::optional<std::vector<Stretch>> known_;  // empty if all is
  bool is_sampled_ = false;
  bool is_thinly_sampled_ = false;  // by a few blocks, and not evenly
  bool looks_short_ = false;
  std::optional<Stretch> missed_;  // by every block of the sample
};

// Leaves out guards and poison from now on. They would hide from compute-sanitizer the very
// accesses that it looks for.
void use_bare_buffers();

// Fills bytes with a repeated word.
void fill_with_word(std::span<std::byte> bytes, std::uint32_t word);

}  // namespace kernelcraft
