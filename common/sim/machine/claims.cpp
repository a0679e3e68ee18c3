#include "sim/machine/claims.hpp"

#include <algorithm>
#include <thread>

#include "ptx/rows.hpp"

namespace sim {
namespace {

// A tag holds the last user of a cell: its thread, its block's count of barriers, and its block.
constexpr u64 kThreadBits = kMaxBlockThreads - 1;
constexpr u32 kPhaseShift = 16, kBlockShift = 40;
constexpr u64 kPhaseBits = low_bits(kBlockShift - kPhaseShift) << kPhaseShift;
// Since the block's last barrier:
constexpr u64 kOtherThreadsToo = 1 << 10, kWrittenInPhase = 1 << 11;
// Since the launch:
constexpr u64 kEverWritten = 1 << 12, kOtherBlocksToo = 1 << 13, kEverUpdated = 1 << 14;

constexpr u32 kRunShift = std::countr_zero(kRunLanes);

enum class Clash : u8 { None, InBlock, BetweenBlocks };

[[gnu::always_inline]] inline Clash claim_tag(u64& tag, u64 mine, Use use) {
  const u64 old = tag;
  const u64 marks = use == Use::Read    ? 0
                    : use == Use::Write ? kEverWritten | kWrittenInPhase
                                        : kEverWritten | kEverUpdated;
  tag = mine | marks | (old & (kEverWritten | kOtherBlocksToo | kEverUpdated));
  if (old == 0) return Clash::None;
  // Atomics go together with each other, and with nothing else.
  if ((old | marks) & kEverUpdated)
    return old & marks & kEverUpdated ? Clash::None : Clash::BetweenBlocks;

  const u64 difference = old ^ mine;
  if (difference >> kBlockShift != 0) tag |= kOtherBlocksToo;
  if (tag & kOtherBlocksToo) return tag & kEverWritten ? Clash::BetweenBlocks : Clash::None;
  if (difference & kPhaseBits) return Clash::None;

  tag |= old & (kOtherThreadsToo | kWrittenInPhase);
  if (difference & kThreadBits) tag |= kOtherThreadsToo;
  const bool has_writer = use != Use::Read || (old & kWrittenInPhase);
  return has_writer && (tag & kOtherThreadsToo) ? Clash::InBlock : Clash::None;
}

}  // namespace

ClaimedPage* SparePages::take() {
  const std::scoped_lock lock(mutex_);
  if (!spare_.empty()) {
    ClaimedPage* const page = spare_.back();
    spare_.pop_back();
    return page;
  }
  constexpr u64 kPagesOfSlab = 4096;
  const u64 index = all_.size() % kPagesOfSlab;
  if (index == 0) slabs_.emplace_back(kPagesOfSlab * ClaimedPage::kBytes);
  // Small launches should stay small, and large ones are spared a fault for each page.
  if (index == 64) slabs_.back().expect_dense_use();
  return &all_.emplace_back(ClaimedPage{&slabs_.back()[index * ClaimedPage::kBytes], {}, {}});
}

/// Has one page at a time locked. That lasts nanoseconds, so others spin.
class Claims::Holder {
 public:
  explicit Holder(Claims& claims) : claims_(claims) {}
  ~Holder() { release(); }
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;

  [[gnu::always_inline]] ClaimedPage& page_of(u64 offset) {
    Entry& entry = claims_.entries_[offset / ClaimedPage::kBytes];
    if (&entry == held_) return *entry.page;
    release();
    while (entry.is_locked.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    held_ = &entry;
    return entry.page ? *entry.page : claims_.page_at(offset / ClaimedPage::kBytes);
  }

 private:
  void release() const {
    if (held_) held_->is_locked.clear(std::memory_order_release);
  }

  Claims& claims_;
  Entry* held_ = nullptr;
};

Claims::Claims(Region& region, u32 cell_bytes, SparePages& spare_pages)
    : region_(region),
      cell_shift_(std::countr_zero(cell_bytes)),
      spare_pages_(spare_pages),
      entries_(region.size / ClaimedPage::kBytes + 1) {}

Claims::~Claims() {
  for (const u64 number : used_pages_) spare_pages_.give_back(entries_[number].page);
}

ClaimedPage& Claims::page_at(u64 number) {
  Entry& entry = entries_[number];
  if (entry.page) return *entry.page;
  ClaimedPage* const page = spare_pages_.take();
  const u64 start = number * ClaimedPage::kBytes;
  const u64 bytes = std::min(ClaimedPage::kBytes, region_.size - start);
  std::memcpy(page->data, region_.data + start, bytes);
  if (region_.is_all_defined()) {
    page->state.assign(1, kDefined);
  } else {
    const u8* const state = region_.state.data() + start;
    const bool is_uniform = std::memcmp(state, state + 1, bytes - 1) == 0;
    page->state.assign(state, state + (is_uniform ? 1 : bytes));
  }
  page->tag_shift = kRunShift;
  page->tags.assign(ClaimedPage::kBytes >> cell_shift_ >> kRunShift, 0);

  const std::scoped_lock lock(mutex_);
  used_pages_.push_back(number);
  entry.page = page;
  return *entry.page;
}

void Claims::split_runs(ClaimedPage& page) const {
  const std::size_t cells = ClaimedPage::kBytes >> cell_shift_;
  page.tags.resize(cells);
  for (std::size_t cell = cells; cell-- > 0;) {
    const u64 of_run = page.tags[cell / kRunLanes];
    page.tags[cell] = of_run == 0 ? 0 : of_run + cell % kRunLanes;
  }
  page.tag_shift = 0;
}

/// Whether each group of eight lanes is idle, or uses the eight cells of one run in order.
bool Claims::is_in_runs(const Row& offsets, LaneMask lanes, u32 bytes, Pattern pattern) const {
  const u64 run_bytes = u64{bytes} * kRunLanes;
  if (bytes != 1U << cell_shift_) return false;
  for (u32 first = 0; first < kWarpSize; first += kRunLanes) {
    const LaneMask members = lanes >> first & low_bits(kRunLanes);
    if (members == 0) continue;
    u64 astray = (members ^ low_bits(kRunLanes)) | (offsets[first] & (run_bytes - 1));
    for (u64 index = 1; index < kRunLanes && pattern != Pattern::Runs; ++index)
      astray |= offsets[first + index] ^ (offsets[first] + index * bytes);
    if (astray != 0) return false;
  }
  return true;
}

Clashes Claims::claim(const Claimant& who, Use use, const Row& offsets, LaneMask lanes, u32 bytes,
                      Pattern pattern) {
  const u64 of_first_lane = (who.block + 1) << kBlockShift |
                            (u64{who.barriers_passed} << kPhaseShift & kPhaseBits) |
                            who.first_thread;
  Clashes clashes;
  Holder holder(*this);
  const auto claim_for = [&](LaneMask users, u64& tag) {
    const Clash clash = claim_tag(tag, of_first_lane + first_lane(users), use);
    if (clash != Clash::None)
      (clash == Clash::InBlock ? clashes.in_block : clashes.between_blocks) |= users;
  };
  const bool in_runs = is_in_runs(offsets, lanes, bytes, pattern);
  for (LaneMask rest = lanes; rest != 0;) {
    const int lane = first_lane(rest);
    ClaimedPage& page = holder.page_of(offsets[lane]);
    const u64 cell = offsets[lane] % ClaimedPage::kBytes >> cell_shift_;
    if (page.tag_shift != 0 && in_runs) {
      const auto run = static_cast<LaneMask>(low_bits(kRunLanes) << lane);
      claim_for(run, page.tags[cell / kRunLanes]);
      rest &= ~run;
      continue;
    }
    if (page.tag_shift != 0) split_runs(page);
    for (u32 part = 0; part < bytes >> cell_shift_; ++part)
      claim_for(lane_bit(lane), page.tags[cell + part]);
    rest &= rest - 1;
  }
  return clashes;
}

void Claims::keep_old_values(const Row& offsets, LaneMask lanes) {
  // Other threads of the host may be using the rest of a page, which must then be left alone.
  if (region_.host_can_access()) {
    claim({}, Use::Update, offsets, lanes, 1U << cell_shift_, Pattern::Scattered);
    return;
  }
  const u64 first = offsets[first_lane(lanes)];
  const bool is_one_page = bits_of_any_lane([&](std::size_t lane) {
                             return offsets[lane] ^ first;
                           }) < ClaimedPage::kBytes;
  for (const int lane : Lanes{is_one_page ? lane_bit(first_lane(lanes)) : lanes})
    page_at(offsets[lane] / ClaimedPage::kBytes);
}

void Claims::undo() {
  for (const u64 number : used_pages_) {
    const ClaimedPage& page = *entries_[number].page;
    const u64 start = number * ClaimedPage::kBytes;
    const u64 bytes = std::min(ClaimedPage::kBytes, region_.size - start);
    for (u64 at = 0; at < bytes; ++at) {
      const bool is_written = (page.tags[at >> cell_shift_ >> page.tag_shift] & kEverWritten) != 0;
      if (!is_written && region_.host_can_access()) continue;
      region_.data[start + at] = page.data[at];
      region_.state[start + at] = page.state[page.state.size() == 1 ? 0 : at];
    }
  }
}

}  // namespace sim
