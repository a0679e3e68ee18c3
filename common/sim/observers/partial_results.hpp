// Checks that the partial results of a sampled grid are all picked up by the kernels after it, or
// by the block that finishes last. The same goes for the results that those kernels make of them.
//
// The sum is wrong anyway, since most blocks were left out. But the first and the last block of
// every grid do run, so a pass that is too short for so many partial results shows in how far it
// reads.
#pragma once

#include <map>
#include <string>
#include <unordered_set>

#include "sim/machine/observer.hpp"
#include "sim/machine/ration.hpp"
#include "sim/observers/guessed_addresses.hpp"

namespace sim {

class PartialResults : public Observer {
 public:
  explicit PartialResults(Device& device) : device_(device) {}

  void block_started(Block& block) override;
  void reading_unwritten(const Request& request) override;
  void accessed(const Request& request, const Effect& effect) override;

  /// Says which are left unread in the answer's own memory, or is empty. It means something only
  /// once the call has ended.
  std::string describe_unread(const Ration& ration) const;
  /// For a call that was stopped, or has guessed: whether its kernels have read only the front of
  /// an array. That proves no mistake. Unless the call `has_ended`, the latest kernel does not
  /// count.
  bool has_read_only_a_front(bool has_ended) const;

 private:
  /// From the lowest to the highest address that one instruction has accessed in one task.
  struct Span {
    void add(const Request& request);
    u64 bytes() const { return end - begin; }
    bool overlaps(const Span& other) const { return begin < other.end && other.begin < end; }

    u64 task = 0;  ///< By serial number.
    const Kernel* kernel = nullptr;
    SiteId site = 0;
    bool is_in_test_buffer = false;
    /// Of a load. A guess may have kept it from reading more, unless it comes before all guesses,
    /// or is seen to read places whether or not they were written.
    bool shows_its_reach = false;
    u64 begin = ~u64{0}, end = 0;
  };
  using Spans = std::map<std::pair<u64, const Instruction*>, Span>;

  void note_read(const Request& request);
  /// 0 if nothing reads it.
  u64 end_of_reads(const Span& array) const;
  bool is_read_in_part(const Span& array) const;

  Device& device_;
  u64 first_task_ = 0;  ///< By serial number. The latest, until one has become a sample.
  const Kernel* latest_kernel_ = nullptr;
  bool may_follow_guesses_ = false;
  GuessedAddresses guessed_addresses_;
  Spans arrays_, reads_;
  /// The blocks that have read an input or partial results, by id. The spare blocks of a
  /// grid that was rounded up have not. They store zeros, which nobody needs.
  std::unordered_set<u64> working_blocks_;
};

}  // namespace sim
