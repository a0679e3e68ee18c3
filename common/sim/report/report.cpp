#include "sim/report/report.hpp"

#include <algorithm>
#include <utility>

#include "ptx/text.hpp"

namespace sim {
namespace {

constexpr std::size_t kMaxFindings = 100;
constexpr std::size_t kMaxListed = 100'000;

struct Description {
  const char* name;
  const char* cure;
};

Description description_of(FindingKind kind) {
  switch (kind) {
    case FindingKind::OutOfBounds:
      return {"out-of-bounds",
              "Compare the index with the array's size first: the last block usually has more "
              "threads than there are elements left. If you do, look for a size in bytes that was "
              "taken for elements, or the reverse."};
    case FindingKind::Misaligned:
      return {"misaligned",
              "An access of N bytes needs an address that is a multiple of N. Handle the unaligned "
              "start and end one element at a time."};
    case FindingKind::UseAfterFree:
      return {"use-after-free", "Free memory only after the last work that uses it."};
    case FindingKind::InvalidFree:
      return {"invalid-free", "Free each pointer once, exactly as the allocation returned it."};
    case FindingKind::HostPointerOnDevice:
      return {"host-pointer-on-device",
              "Copy the data to memory from cudaMalloc, or allocate it with cudaMallocManaged."};
    case FindingKind::DevicePointerOnHost:
      return {"device-pointer-on-host",
              "Copy the data with cudaMemcpy, or allocate it with cudaMallocManaged."};
    case FindingKind::UninitializedRead:
      return {"uninitialized-read",
              "Neither cudaMalloc nor __shared__ clears memory. Write each element before it is "
              "read, with a barrier in between if another thread writes it."};
    case FindingKind::SharedRace:
      return {"shared-race",
              "Put __syncthreads() between the two accesses, or use atomics if several threads "
              "update one word."};
    case FindingKind::GlobalRace:
      return {"global-race",
              "Blocks run in any order, and __syncthreads() waits for one block only. Give each "
              "thread its own element, use atomics, or split the work into two kernels."};
    case FindingKind::DivergentBarrier:
      return {"divergent-barrier",
              "Every thread of the block must reach the same __syncthreads(). Move it out of the "
              "branch, and give loops around it the same trip count in all threads."};
    case FindingKind::BadWarpMask:
      return {
          "bad-warp-mask",
          "The mask must name exactly the lanes that make the call, and each lane that is read. "
          "Let the whole warp take part, or get the mask from __ballot_sync before branching."};
    case FindingKind::Deadlock:
      return {"deadlock",
              "Check that some thread writes what is awaited, and is not itself waiting."};
    case FindingKind::EndlessLoop:
      return {"endless-loop",
              "Check the loop's step and its condition. A flag that another thread sets must be "
              "volatile or atomic, or the compiler reads it only once."};
    case FindingKind::StackOverflow:
      return {"stack-overflow", "Check the recursion's base case, or turn it into a loop."};
    case FindingKind::Assertion:
      return {"assertion", "Find out why the condition is false for this thread."};
    case FindingKind::Trap:
      return {"trap", "Find out which condition led this thread to __trap()."};
    case FindingKind::FailedDeviceLaunch:
      return {"failed-device-launch",
              "Check what cudaGetLastError() returns after a launch, in a kernel as on the host."};
    case FindingKind::AbsentBlock:
      return {"absent-block",
              "A block's shared memory exists only while the block runs. Call cluster.sync() "
              "before the first access from another block, and again after the last."};
    case FindingKind::UnfinishedCopy:
      return {"unfinished-copy",
              "Another block gets this shared memory next. Wait for each copy before the block "
              "ends: on its mbarrier for a load, and with cp.async.bulk.commit_group and "
              "wait_group for a store."};
    case FindingKind::MissingProxyFence:
      return {
          "missing-proxy-fence",
          "A barrier does not order ordinary stores against the copy engine. Have the threads that "
          "wrote execute fence.proxy.async, then meet at a barrier, and then start the copy."};
    case FindingKind::BadDescriptor:
      return {"bad-descriptor",
              "Check that the call which made it succeeded, that it still exists, and that it "
              "describes what the kernel asks of it."};
    case FindingKind::UnfinishedWgmma:
      return {"unfinished-wgmma",
              "A wgmma owns its registers and its tiles until a wgmma.wait_group covers it. Commit "
              "it first, and remember that wait_group N leaves the newest N groups running."};
    case FindingKind::MissingWgmmaFence:
      return {"missing-wgmma-fence",
              "Have all four warps execute wgmma.fence before the first wgmma, and again whenever "
              "other instructions have used its accumulators or its registers of A."};
    case FindingKind::BadRegisterCount:
      return {"bad-register-count",
              "setmaxnreg.inc cannot lower the count, and setmaxnreg.dec cannot raise it. A kernel "
              "starts with the count that ptxas -v prints, which __launch_bounds__ decides."};
    case FindingKind::WrongStream:
      return {"wrong-stream",
              "Pass `stream` to every launch, as in <<<blocks, threads, 0, stream>>>, and to every "
              "asynchronous copy, fill and graph launch. The default stream does not wait for it. "
              "A stream of your own must wait for an event in `stream` first, and `stream` for an "
              "event in yours at the end."};
    case FindingKind::HostRace:
      return {"host-race",
              "Launches and asynchronous copies only queue work. Wait for its stream or for an "
              "event before the host uses the same managed or pinned memory."};
    case FindingKind::UncheckedError:
      return {"unchecked-error",
              "A call that fails does nothing, and the program runs on. Compare what each call "
              "returns with cudaSuccess, and stop at the first error."};
    case FindingKind::MissingWait:
      return {"missing-wait",
              "A launch only queues the kernel. Call cudaDeviceSynchronize() before main ends."};
    case FindingKind::UnsetVariable:
      return {"unset-variable",
              "A local variable starts with whatever its register held. Give it a value where it "
              "is declared."};
    case FindingKind::WrappedIndex:
      return {"wrapped-index",
              "An unsigned int ends at 2^32 - 1, and a product of two is cut to that before it is "
              "assigned. Keep indices and offsets in bytes in a std::size_t, and convert one "
              "factor before multiplying."};
  }
  return {"", ""};
}

}  // namespace

const char* name_of(FindingKind kind) { return description_of(kind).name; }

SiteId Report::site_id(const Site& site) {
  if (is_sealed) throw Misspeculation{};
  const auto [entry, added] = site_ids_.try_emplace(site, static_cast<SiteId>(sites_.size()));
  if (added) sites_.push_back(site);
  return entry->second;
}

std::string Report::describe(SiteId site) const {
  if (site == 0) return "an unknown line";
  const std::string& file = sites_[site].file;
  return text(file.substr(file.rfind('/') + 1), ":", sites_[site].line);
}

bool Report::is_new(FindingKind kind, SiteId one, SiteId other) const {
  if (kind == FindingKind::UninitializedRead && racing_.contains(one)) return false;
  // What follows something that could not be simulated may be a mere consequence of it.
  return unsupported_.empty() && findings_.size() < kMaxFindings &&
         !seen_.contains({kind, std::min(one, other), std::max(one, other)});
}

bool Report::is_first_time_for(const void* subject) {
  if (subjects_.contains(subject)) return false;
  if (is_sealed) throw Misspeculation{};
  return subjects_.insert(subject).second;
}

void Report::add(Finding finding) {
  const Witness& where = finding.where;
  const SiteId other = finding.other ? finding.other->site : where.site;
  if (!is_new(finding.kind, where.site, other)) return;
  if (is_sealed) throw Misspeculation{};
  if (before_finding) before_finding(finding);
  seen_.insert({finding.kind, std::min(where.site, other), std::max(where.site, other)});
  if (finding.cure.empty()) finding.cure = description_of(finding.kind).cure;
  finding.schedule = schedule;

  if (where.site != 0) unread_ += text(sites_[where.site].file, ":", sites_[where.site].line, ": ");
  unread_ += text(name_of(finding.kind), ": ", finding.message, "\n");
  if (!where.kernel.empty()) {
    unread_ +=
        text("  In ", where.kernel, ", block ", where.block, ", thread ", where.thread, ".\n");
  }
  if (schedule) unread_ += text("  Under the schedule '", schedule, "'.\n");
  unread_ += text("  ", finding.cure, "\n");
  // A read that wins a race finds nothing there yet. The race is the cause, so it stands alone.
  if (finding.kind == FindingKind::SharedRace || finding.kind == FindingKind::GlobalRace) {
    racing_.insert({where.site, other});
    std::erase_if(findings_, [&](const Finding& old) {
      return old.kind == FindingKind::UninitializedRead && racing_.contains(old.where.site);
    });
  }
  // What a kernel runs into often follows from a call that failed before it, so those come first.
  const auto is_of_call = [](const Finding& each) {
    return each.kind == FindingKind::UncheckedError;
  };
  const auto place =
      is_of_call(finding) ? std::ranges::find_if_not(findings_, is_of_call) : findings_.end();
  const Finding& kept = *findings_.insert(place, std::move(finding));
  if (on_finding) on_finding(kept);
}

void Report::set_provisional(std::vector<Finding> findings) {
  provisional_ = std::move(findings);
  for (Finding& finding : provisional_) {
    if (finding.cure.empty()) finding.cure = description_of(finding.kind).cure;
  }
}

void Report::confirm_provisional() {
  for (Finding& finding : std::exchange(provisional_, {})) add(std::move(finding));
}

void Report::add(LaunchRecord launch) {
  if (++launch_count_ <= kMaxListed) launches_.push_back(std::move(launch));
}

void Report::add(const CopyRecord& copy) {
  if (++copy_count_ <= kMaxListed) copies_.push_back(copy);
}

void Report::add_unsupported(const std::string& what, SiteId site) {
  if (is_sealed) throw Misspeculation{};
  if (!unsupported_.insert({what, site}).second) return;
  if (site != 0) unread_ += text(sites_[site].file, ":", sites_[site].line, ": ");
  unread_ +=
      text("unsupported: ", what, "\n  This is a limit of the simulator, not a bug found.\n");
}

void Report::add_note(SiteId site, std::string message) {
  if (notes_.contains(site)) return;
  if (is_sealed) throw Misspeculation{};
  if (site != 0) unread_ += text(sites_[site].file, ":", sites_[site].line, ": ");
  unread_ += text("note: ", message, "\n");
  notes_[site] = std::move(message);
}

std::string Report::unread_text() { return std::exchange(unread_, {}); }

void Report::clear() {
  for (auto& [key, counters] : lines_) counters = {};
  findings_.clear();
  seen_.clear();
  subjects_.clear();
  racing_.clear();
  unsupported_.clear();
  notes_.clear();
  last_failure.reset();
  launches_.clear();
  copies_.clear();
  launch_count_ = copy_count_ = graph_launch_count_ = module_load_count_ = 0;
  timed_ = false;
  unread_.clear();
}

}  // namespace sim
