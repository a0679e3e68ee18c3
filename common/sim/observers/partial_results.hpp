// Checks that the partial results of a sampled grid are all picked up by the kernels after it,
// or by the block that finishes last.
//
// The sum that those make is wrong anyway, since most blocks were left out. But a last pass
// that is too short for so many partial results shows in what it reads.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "sim/machine/observer.hpp"
#include "sim/machine/ration.hpp"

namespace sim {

class PartialResults : public Observer {
 public:
  explicit PartialResults(Device& device) : device_(device) {}

  void accessed(const Request& request, const Effect& effect) override;

  /// Says which are left unread, or is empty. It means something only once the call has ended.
  std::string describe_unread(const Ration& ration) const;

 private:
  /// The addresses to which one instruction has stored, in memory that is the answer's own.
  struct Array {
    SiteId site = 0;
    u64 begin = ~u64{0}, end = 0;
    u64 end_of_reads = 0;
  };

  void note_store(const Request& request);
  void note_read(const Request& request);

  Device& device_;
  u64 task_ = 0;  ///< By serial number. The latest, until one has become a sample.
  std::unordered_map<const Instruction*, Array> arrays_;
  std::unordered_set<u32> have_read_input_;  ///< Blocks, by serial number.
};

}  // namespace sim
