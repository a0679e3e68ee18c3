// Which parts of a buffer are looked at, where that is not all of it.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/problem.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"
#include "harness/values.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kHugeOnGpu = std::size_t{1} << 30;
constexpr std::size_t kHugeOnSimulator = 32 << 20;
constexpr std::size_t kMostBytesHeld = 256 << 20;
constexpr std::size_t kMostStretches = 20000;
constexpr std::size_t kProbeElements = 256;

// If the blocks share the work evenly, so many drawn at random all miss so large a part of it less
// than once in 10^14 times.
constexpr std::size_t kBlocksToTellAGap = 64;
constexpr double kTellingGap = 0.45;

constexpr const char* kSampleRemark =
    "At this size the simulator runs a sample of the blocks, from the first to the last.";

// Whether the output is cut into equal stretches, and each block of the sample wrote one. Then no
// block is left for what lies behind the last one's.
bool has_a_stretch_for_each_block(const kernelcraft_sim_writes& writes) {
  const std::span<const std::uint64_t> ends(writes.ranges, 2 * writes.range_count);
  std::uint64_t length = 0;
  std::uint64_t written = 0;
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    length = std::gcd(length, std::gcd(ends[i], ends[i + 1]));
    written += ends[i + 1] - ends[i];
  }
  // The blocks that ran before the sample was drawn add a few.
  return writes.sampled_blocks >= kBlocksToTellAGap &&
         written <= 2 * writes.sampled_blocks * length;
}

using ByteSpan = std::pair<std::size_t, std::size_t>;

// The start or the end of an input, if it is unread and large enough to tell.
std::optional<ByteSpan> telling_gap(const kernelcraft_sim_reads& reads, std::size_t bytes) {
  const double least = kTellingGap * static_cast<double>(bytes);
  if (static_cast<double>(reads.begin) >= least) return ByteSpan{0, reads.begin};
  const std::size_t end = std::min<std::size_t>(reads.end, bytes);
  if (static_cast<double>(bytes - end) >= least) return ByteSpan{end, bytes};
  return std::nullopt;
}

template <class Stretch>
void keep_both_ends(std::vector<Stretch>& all) {
  if (all.size() > kMostStretches)
    all.erase(all.begin() + kMostStretches / 2, all.end() - kMostStretches / 2);
}

}  // namespace

bool Buffer::counts_as_huge(const Problem& problem, Memory memory, std::size_t bytes) {
  const Session& seen = session();
  if (memory != Memory::device || !seen.is_in_large_case) return false;
  const bool runs_whole = seen.plan.all_sizes || problem.steps_for_all_blocks() > 0;
  if (is_simulated()) return bytes > (runs_whole ? kMostBytesHeld : kHugeOnSimulator);
  if (bytes <= kHugeOnGpu) return false;

  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  require_cuda(cudaMemGetInfo(&free_bytes, &total_bytes), "report its memory");
  // The answer may need scratch memory as well, and the GPU may have other users.
  if (bytes > free_bytes / 3) {
    session().lack_of_memory =
        fmt::format("This GPU has too little free memory for a buffer of {} MiB.", bytes >> 20);
    throw CourseError(*seen.lack_of_memory);
  }
  return true;
}

// Both ends, both sides of each power of two, and some at random.
std::vector<Buffer::Stretch> Buffer::windows() const {
  constexpr std::size_t kWindow = 1 << 16;
  constexpr std::uint64_t kAtRandom = 64;
  const std::size_t count = shape_.elements_with_padding();
  std::vector<std::size_t> middles{0, count};
  for (std::size_t power = kWindow; power < count; power *= 2) middles.push_back(power);
  const std::uint64_t key = session().draw_key();
  for (std::uint64_t i = 0; i < kAtRandom; ++i) middles.push_back(random_bits(key, i) % count);
  std::ranges::sort(middles);

  std::vector<Stretch> all;
  for (const std::size_t middle : middles) {
    const std::size_t begin =
        std::max(middle - std::min(middle, kWindow), all.empty() ? 0 : all.back().end);
    all.push_back({begin, std::min(count, middle + kWindow)});
  }
  return all;
}

// An item is an element of a vector, or a row of a matrix: an answer may not need all of a row.
bool Buffer::misses_the_last_item(std::size_t end_of_reads) const {
  const std::size_t elements = shape_.rows > 1 ? shape_.pitch : 1;
  return end_of_reads + elements * element_bytes_ <= bytes();
}

void Buffer::take_stock() {
  const kernelcraft_sim_writes writes = writes_to(payload());
  if (must_be_read_whole_ && bytes() <= kMostBytesHeld) {
    const kernelcraft_sim_reads reads = reads_of(payload());
    looks_short_ = reads.ends_with_last_block != 0 && misses_the_last_item(reads.end);
  }
  if (is_read_only_ || bytes() == 0 || (writes.ran_whole != 0 && !is_sparse())) return;
  std::vector<Stretch>& known = known_.emplace();
  for (std::size_t i = 0; i < writes.exact_count; ++i) {
    const Stretch whole{(writes.exact[2 * i] + element_bytes_ - 1) / element_bytes_,
                        writes.exact[2 * i + 1] / element_bytes_};
    if (whole.begin < whole.end) known.push_back(whole);
  }
  keep_both_ends(known);
  is_sampled_ = writes.ran_whole == 0;
  is_thinly_sampled_ = writes.is_final == 0 || writes.has_leapt != 0;
  if (writes.has_leapt != 0) return;
  if (writes.is_final == 0 && (writes.shows_coverage == 0 || !is_sparse())) return;

  std::vector<Stretch> gaps;
  std::size_t reached = 0;
  for (std::size_t i = 0; i < writes.range_count; ++i) {
    const std::size_t touched = writes.ranges[2 * i] / element_bytes_;
    if (reached < touched) gaps.push_back({reached, touched});
    reached = (writes.ranges[2 * i + 1] + element_bytes_ - 1) / element_bytes_;
  }
  const std::size_t count = shape_.elements_with_padding();
  if (reached < count) gaps.push_back({reached, count});

  if (writes.ran_whole != 0 && bytes() <= kMostBytesHeld) {
    for (const Stretch gap : gaps) restore(gap);
    known_.reset();
    return;
  }
  looks_short_ = is_sampled_ && writes.is_final != 0 && writes.ends_with_last_block != 0 &&
                 reached < count - (shape_.pitch - shape_.cols);
  if (is_sampled_ && !gaps.empty()) {
    const Stretch widest = std::ranges::max(gaps, {}, &Stretch::size);
    gaps.clear();
    const bool is_telling =
        writes.sampled_blocks >= kBlocksToTellAGap &&
        static_cast<double>(widest.size()) >= kTellingGap * static_cast<double>(count);
    if (is_telling || writes.range_count == 0) {
      missed_ = widest;
      gaps.push_back({widest.begin + widest.size() / 2, widest.end});
    } else if (looks_short_ && has_a_stretch_for_each_block(writes)) {
      missed_ = gaps.emplace_back(Stretch{reached, count});
      looks_short_ = false;  // there is no doubt left
    }
  }
  // A few elements of a gap are enough for the oracle to tell whether they should have been
  // written.
  for (const Stretch gap : gaps) {
    restore(known.emplace_back(Stretch{gap.begin, std::min(gap.end, gap.begin + kProbeElements)}));
  }
  std::ranges::sort(known, {}, &Stretch::begin);
  keep_both_ends(known);
}

Fault Buffer::unread_part() const {
  if (!must_be_read_whole_) return std::nullopt;
  const kernelcraft_sim_reads reads = reads_of(payload());
  if (reads.is_complete != 0 && reads.end > bytes() / 2 && misses_the_last_item(reads.end)) {
    return fmt::format(
        "the end of the input is left out.\nNo thread reads {}, or anything after it. If you cap "
        "the number of blocks, let their threads loop. Otherwise round it up, and do so in "
        "integers: a float holds a whole number exactly only up to 2^24.",
        shape_.element_name(name_, reads.end / element_bytes_));
  }
  if (reads.sampled_blocks < kBlocksToTellAGap) return std::nullopt;
  const std::optional<ByteSpan> unread = telling_gap(reads, bytes());
  if (!unread) return std::nullopt;
  return fmt::format(
      "a part of the input is left out.\n{} {}", kSampleRemark,
      none_of_them("reads", {unread->first / element_bytes_, unread->second / element_bytes_}));
}

Fault Buffer::unread_results() const {
  if (!must_be_read_whole_ || reads_of(payload()).sampled_blocks == 0) return std::nullopt;
  const std::string unread = unread_partial_results();
  if (unread.empty()) return std::nullopt;
  return fmt::format("some partial results are left out.\n{}", unread);
}

bool Buffer::looks_unread() const {
  // Where the input is small beside the grid, most blocks have no reason to read it.
  if (!must_be_read_whole_ || !is_huge()) return false;
  const kernelcraft_sim_reads reads = reads_of(payload());
  return reads.sampled_blocks > 0 && telling_gap(reads, bytes()).has_value();
}

std::string Buffer::none_of_them(const char* verb, Stretch elements) const {
  return fmt::format(
      "None of them {} anything from {} to {}. Either the grid is too small for the problem, a "
      "launch lacks its offset, or an index has wrapped around: blockIdx.x * blockDim.x, or an "
      "offset in bytes, is computed in 32 bits unless one factor is made a std::size_t first.",
      verb, shape_.element_name(name_, elements.begin),
      shape_.element_name(name_, elements.end - 1));
}

std::string Buffer::remark_on_sample() const {
  if (!known_) return "";
  if (!is_sampled_) return "\nAt this size, only parts of the output are compared.";
  if (missed_) return fmt::format("\n{} {}", kSampleRemark, none_of_them("writes", *missed_));
  return fmt::format(
      "\n{} It does not look for races in global memory here.\nIf smaller problems pass, look for "
      "an index, an offset in bytes or a count that has too few bits for this size.",
      kSampleRemark);
}

}  // namespace kernelcraft
