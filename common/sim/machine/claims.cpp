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

// Marks the tag of a run that was split. In place of a block it has the index of its first cell's
// tag.
constexpr u64 kSplit = 1 << 15;

u64& tag_of_cell(ClaimedPage& page, u64 cell) {
  u64& of_run = page.run_tags[cell / kRunLanes];
  if (!(of_run & kSplit)) {
    for (u64 lane = 0; lane < kRunLanes; ++lane)
      page.cell_tags.push_back(of_run == 0 ? 0 : of_run + lane);
    of_run = kSplit | (page.cell_tags.size() - kRunLanes) << kBlockShift;
  }
  return page.cell_tags[(of_run >> kBlockShift) + cell % kRunLanes];
}

/// Whether the eight lanes from `first` on use the eight cells of one run, in order.
bool is_whole_run(const Row& offsets, LaneMask lanes, std::size_t first, u64 bytes,
                  Pattern pattern) {
  if ((offsets[first] & (bytes * kRunLanes - 1)) != 0) return false;
  if (pattern == Pattern::Runs) return true;
  u64 astray = ~lanes >> first & low_bits(kRunLanes);
  for (u64 index = 1; index < kRunLanes; ++index)
    astray |= offsets[first + index] ^ (offsets[first] + index * bytes);
  return astray == 0;
}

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

std::unique_ptr<ClaimedPage> SparePages::take() {
  std::unique_lock lock(mutex_);
  if (spare_.empty()) {
    lock.unlock();
    return std::make_unique<ClaimedPage>();
  }
  std::unique_ptr<ClaimedPage> page = std::move(spare_.back());
  spare_.pop_back();
  return page;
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
  std::unique_ptr<ClaimedPage> page = spare_pages_.take();
  const u64 start = number * ClaimedPage::kBytes;
  const u64 bytes = std::min(ClaimedPage::kBytes, region_.size - start);
  std::memcpy(page->data.data(), region_.data + start, bytes);
  if (region_.is_all_defined()) {
    page->state.assign(1, kDefined);
  } else {
    const u8* const state = region_.state.data() + start;
    const bool is_uniform = std::memcmp(state, state + 1, bytes - 1) == 0;
    page->state.assign(state, state + (is_uniform ? 1 : bytes));
  }
  page->run_tags.assign((ClaimedPage::kBytes >> cell_shift_) / kRunLanes, 0);
  page->cell_tags.clear();

  const std::scoped_lock lock(mutex_);
  used_pages_.push_back(number);
  entry.page = page.release();
  return *entry.page;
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
  const u32 cells = bytes >> cell_shift_;
  const auto cell_at = [&](u64 offset) { return offset % ClaimedPage::kBytes >> cell_shift_; };
  for (std::size_t first = 0; first < kWarpSize; first += kRunLanes) {
    const auto group = static_cast<LaneMask>(lanes & low_bits(kRunLanes) << first);
    if (cells == 1 && is_whole_run(offsets, lanes, first, bytes, pattern)) {
      u64& tag = holder.page_of(offsets[first]).run_tags[cell_at(offsets[first]) / kRunLanes];
      if (!(tag & kSplit)) {
        claim_for(group, tag);
        continue;
      }
    }
    for (const int lane : Lanes{group}) {
      ClaimedPage& page = holder.page_of(offsets[lane]);
      for (u32 part = 0; part < cells; ++part)
        claim_for(lane_bit(lane), tag_of_cell(page, cell_at(offsets[lane]) + part));
    }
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
    ClaimedPage& page = *entries_[number].page;
    const u64 start = number * ClaimedPage::kBytes;
    const u64 bytes = std::min(ClaimedPage::kBytes, region_.size - start);
    for (u64 at = 0; at < bytes; ++at) {
      if (region_.host_can_access() && !(tag_of_cell(page, at >> cell_shift_) & kEverWritten))
        continue;
      region_.data[start + at] = page.data[at];
      region_.state[start + at] = page.state[page.state.size() == 1 ? 0 : at];
    }
  }
}

}  // namespace sim
