#include "sim/observers/host_race_checker.hpp"

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr const char* kContendedCure =
    "An update is lost unless everyone makes it atomically. In a kernel that takes an atomic of "
    "system scope, such as atomicAdd_system, and on the host std::atomic_ref.";

}  // namespace

void HostRaceChecker::queued(const Task& task, const std::vector<TaskPtr>&) {
  last_queued_ = task.serial;
}

void HostRaceChecker::note(const HostAccess& access) {
  Entries& entries = access.writes ? writes_ : reads_;
  const u64 end = access.address + access.bytes;
  // The newest access counts, since more work was queued before it.
  const auto split_at = [&](u64 address) {
    const auto next = entries.lower_bound(address);
    if (next == entries.begin()) return;
    const auto around = std::prev(next);
    if (around->second.end <= address) return;
    entries[address] = around->second;
    around->second.end = address;
  };
  split_at(access.address);
  split_at(end);
  entries.erase(entries.lower_bound(access.address), entries.lower_bound(end));
  entries[access.address] = {end, last_queued_, access.code, access.writes};
}

void HostRaceChecker::forget_accesses() {
  reads_.clear();
  writes_.clear();
  polling_tasks_.clear();
}

const HostRaceChecker::Entry* HostRaceChecker::find_later(const Entries& entries, u64 address,
                                                          u64 bytes, const Task& task) {
  for (auto entry = entries.lower_bound(address + bytes); entry != entries.begin();) {
    if ((--entry)->second.end <= address) break;
    if (entry->second.last_queued >= task.root_serial) return &entry->second;
  }
  return nullptr;
}

const HostRaceChecker::Entry* HostRaceChecker::conflict(u64 address, u64 bytes, bool writes,
                                                        const Task& task) const {
  if (const Entry* write = find_later(writes_, address, bytes, task)) return write;
  return writes ? find_later(reads_, address, bytes, task) : nullptr;
}

std::string HostRaceChecker::describe(const Entry& entry) const {
  const SiteId site = site_of(entry.code);
  return text(entry.writes ? "wrote" : "read",
              site == 0 ? "" : " at " + device_.report.describe(site));
}

bool HostRaceChecker::is_contended(u64 address, u64 bytes) const {
  return address < contended_.address + contended_.bytes && contended_.address < address + bytes;
}

void HostRaceChecker::accessed(const Request& request, const Effect&) {
  if (!request.region->host_can_access()) return;
  const Warp& warp = request.warp;
  const MemoryAccess& access = request.instruction.memory;
  const bool writes = (access.flags & kWrites) != 0, strong = (access.flags & kStrong) != 0;
  const bool suits_host =
      writes ? (access.flags & kAtomicUpdate) && access.scope == Scope::System : strong;
  // The host's atomics cannot be told from its other accesses, nor its flags from its data.
  const bool is_signal = strong && (access.scope == Scope::System || (access.flags & kVolatile));
  const u64 task = warp.block.grid.task.root_serial;
  const bool looks =
      (!writes || (access.flags & kAtomicUpdate)) && !(access.flags & (kResultUnused | kDataRead));
  if (is_signal && looks) polling_tasks_.insert(task);
  const bool talks_to_host = is_signal || polling_tasks_.contains(task);

  for (const int lane : Lanes{request.lanes}) {
    const u64 address = request.addresses[lane];
    const bool loses_updates = !suits_host && is_contended(address, access.bytes);
    const Entry* done =
        talks_to_host ? nullptr : conflict(address, access.bytes, writes, warp.block.grid.task);
    if (!loses_updates && !done) continue;
    if (!device_.report.is_new(FindingKind::HostRace, warp.site(), warp.site())) return;
    return device_.report.add(
        {FindingKind::HostRace,
         text(
             request.actor(), writes ? " writes " : " reads ", request.describe(lane),
             loses_updates
                 ? ", which threads of the host update at the same time. It is not atomic for them."
                 : text(", which the host ", describe(*done),
                        " after the launch, without waiting for it.")),
         warp.witness(request.thread_lane(lane)),
         {},
         loses_updates ? kContendedCure : ""});
  }
}

void HostRaceChecker::transferring(const Transfer& transfer) {
  if (!transfer.region.host_can_access()) return;
  const u64 address = transfer.region.base + transfer.offset;
  const std::string action =
      text(transfer.task.actor.name, " ", transfer.writes ? "writes " : "reads ", transfer.bytes,
           " bytes at offset ",
           transfer.offset - (transfer.region.buffer ? transfer.region.buffer->offset : 0), " of ",
           transfer.region.describe());
  if (transfer.writes && is_contended(address, transfer.bytes)) {
    device_.report.add({FindingKind::HostRace,
                        text(action, ", which threads of the host update at the same time."),
                        {},
                        {},
                        kContendedCure});
  } else if (const Entry* done =
                 conflict(address, transfer.bytes, transfer.writes, transfer.task)) {
    device_.report.add({FindingKind::HostRace,
                        text(action, ", which the host ", describe(*done),
                             " after queueing it, without waiting for it."),
                        {transfer.task.actor.site, ""}});
  }
}

void HostRaceChecker::report_plain_update() {
  const Region* region = device_.memory.find(contended_.address);
  device_.report.add({FindingKind::HostRace,
                      text("Host code writes ", region ? region->describe() : "memory",
                           " with a plain store, while other threads of the host update it."),
                      {},
                      {},
                      kContendedCure});
}

}  // namespace sim
