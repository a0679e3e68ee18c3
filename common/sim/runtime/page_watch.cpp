#include "sim/runtime/page_watch.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "sim/runtime/runtime.hpp"

namespace sim {
namespace {

constexpr u64 kPage = Region::kPageBytes;
// Each page whose protection differs from its neighbours' is a mapping, and a process has 65,530.
constexpr std::size_t kMostTouches = 8192;

// Each takes two signals. These many, in all and on one page, go unnoticed.
constexpr u32 kMostSteps = 8192;
constexpr std::size_t kMostStepsOnPage = 1024;

std::atomic<PageWatch*> protecting = nullptr;
/// The page that this thread may read for one instruction.
thread_local u64 stepping_on = 0;
thread_local bool prepares_system_call = false;

/// Has the processor raise SIGTRAP after each instruction. False if it cannot.
bool set_stepping([[maybe_unused]] void* context, [[maybe_unused]] bool is_on) {
#ifdef __x86_64__
  constexpr greg_t kTrapFlag = 0x100;
  greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
  flags = is_on ? flags | kTrapFlag : flags & ~kTrapFlag;
  return true;
#else
  return false;
#endif
}

void protect(u64 begin, u64 end, int access) {
  mprotect(reinterpret_cast<void*>(begin), end - begin, access);
}

/// If that cannot be told, the instruction is taken for an atomic.
bool is_atomic_instruction([[maybe_unused]] const u8* code) {
#ifdef __x86_64__
  constexpr u8 kLock = 0xf0, kOperandSize = 0x66, kRex = 0x40, kExchange = 0x86;
  while (*code == kOperandSize || (*code & 0xf0) == kRex) ++code;
  return *code == kLock || (*code & 0xfe) == kExchange;
#else
  return true;
#endif
}

}  // namespace

void PageWatch::add_region(const TaskPtr& task, u64 address, u64 bytes) {
  const Region* region = device_.memory.find(address);
  if (!region || !region->host_can_access()) return;
  Pages pages{address / kPage * kPage, round_up(address + bytes, kPage)};
  // The ends of a registered range share their pages with anything, even with a stack.
  if (region->kind == Region::Kind::Registered) {
    pages = {std::max(pages.begin, round_up(region->base, kPage)),
             std::min(pages.end, (region->base + region->size) / kPage * kPage)};
  }
  if (pages.begin < pages.end) watched_[pages] = task;
}

void PageWatch::add(const TaskPtr& task, const Work& work) {
  if (!device_.memory.is_shared_with_host() || sysconf(_SC_PAGESIZE) != kPage) return;
  for (const auto& [address, bytes] : work.transferred) add_region(task, address, bytes);
  if (!work.launch.kernel) return;
  device_.memory.for_each([&](const Region& region) {
    if (!region.host_can_access()) return;
    // A pointer to managed memory may itself lie in memory.
    if (region.kind == Region::Kind::Managed || work.launch.is_given(region))
      add_region(task, region.base, region.size);
  });
}

void PageWatch::set_contended(u64 address, u64 bytes) {
  contended_ = {address, bytes, true};
  checker_.set_contended(address, bytes);
}

void PageWatch::report_writes(u64 page, const Touch& touch) {
  const u8* before = touch.before->data();
  const auto* now = reinterpret_cast<const u8*>(page);
  for (u64 at = 0; at < kPage; ++at) {
    const u64 first = at;
    while (at < kPage && now[at] != before[at]) ++at;
    if (at > first) checker_.note({page + first, at - first, true, touch.writer});
  }
}

void PageWatch::suspend() {
  if (depth_++ != 0 || protecting != this) return;
  const std::lock_guard lock(mutex_);
  protecting = nullptr;
  for (const Pages pages : protected_) protect(pages.begin, pages.end, PROT_READ | PROT_WRITE);
  for (const auto& [page, touch] : std::exchange(touches_, {})) {
    for (const HostAccess& read : touch.reads) checker_.note(read);
    if (touch.before) report_writes(page, touch);
  }
  if (std::exchange(saw_plain_update_, false)) checker_.report_plain_update();
}

void PageWatch::resume() {
  if (--depth_ != 0) return;
  std::erase_if(watched_, [&](const auto& entry) {
    return entry.second->complete || entry.second->grid || !device_.memory.find(entry.first.begin);
  });
  if (device_.scheduler.idle()) checker_.forget_accesses();
  if (watched_.empty() && contended_.bytes == 0) return;

  const std::lock_guard lock(mutex_);
  protected_.clear();
  if (contended_.bytes != 0 && device_.memory.find(contended_.address)) {
    protected_.push_back({contended_.address / kPage * kPage,
                          round_up(contended_.address + contended_.bytes, kPage)});
  }
  for (const auto& [pages, task] : watched_) {
    if (!protected_.empty() && protected_.back().begin <= pages.begin &&
        pages.begin <= protected_.back().end) {
      protected_.back().end = std::max(protected_.back().end, pages.end);
    } else {
      protected_.push_back(pages);
    }
  }
  watch_for_host_access();
  protecting = this;
  for (const Pages pages : protected_) protect(pages.begin, pages.end, PROT_NONE);
}

bool PageWatch::let_through(u64 address, void* context) {
  const std::lock_guard lock(mutex_);
  const auto holds = [&](Pages pages) { return pages.begin <= address && address < pages.end; };
  const auto found = std::ranges::find_if(protected_, holds);
  if (found == protected_.end()) return false;
  // Another thread has entered the runtime since the fault, or has freed the memory.
  if (protecting != this) return is_mapped_on_host(address);
  if (touches_.size() >= kMostTouches) {
    protect(found->begin, found->end, PROT_READ | PROT_WRITE);
    return true;
  }

  // The page is made readable first. An access that faults again is a write.
  const u64 page = address / kPage * kPage;
  const u8* const code = faulting_instruction(context);
  Touch& touch = touches_[page];
  const bool is_first = !std::exchange(touch.is_readable, true);
  if (is_first) {
    touch.reads.push_back({address, 1, false, code + 1});
    const bool may_step = steps_taken_ < kMostSteps && touch.reads.size() < kMostStepsOnPage &&
                          stepping_on == 0 && !prepares_system_call && contended_.bytes == 0;
    if (may_step && set_stepping(context, true)) {
      stepping_on = page;
      ++steps_taken_;
    }
  } else if (!touch.before) {
    touch.writer = code + 1;
    touch.before = std::make_unique<std::array<u8, kPage>>();
    std::memcpy(touch.before->data(), reinterpret_cast<const void*>(page), kPage);
    saw_plain_update_ |=
        address - contended_.address < contended_.bytes && !is_atomic_instruction(code);
  }
  protect(page, page + kPage, is_first ? PROT_READ : PROT_READ | PROT_WRITE);
  return true;
}

bool PageWatch::end_step(void* context) {
  const u64 page = std::exchange(stepping_on, 0);
  if (page == 0) return false;
  set_stepping(context, false);
  const std::lock_guard lock(mutex_);
  const auto touch = touches_.find(page);
  if (protecting == this && touch != touches_.end() && !touch->second.before) {
    touch->second.is_readable = false;
    protect(page, page + kPage, PROT_NONE);
  }
  return true;
}

void PageWatch::touch_for_system_call(const void* start, std::size_t bytes, bool writes) {
  PageWatch* const watch = protecting;
  if (!watch) return;
  std::unique_lock lock(watch->mutex_);
  const std::vector<Pages> all = watch->protected_;
  lock.unlock();
  const u64 begin = address_of(start), end = begin + bytes;
  prepares_system_call = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  for (const Pages pages : all) {
    for (u64 at = std::max(begin, pages.begin); at < std::min(end, pages.end);
         at = (at / kPage + 1) * kPage) {
      auto* const byte = reinterpret_cast<volatile u8*>(at);
      const u8 value = *byte;
      if (writes) *byte = value;
    }
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  prepares_system_call = false;
}

}  // namespace sim
