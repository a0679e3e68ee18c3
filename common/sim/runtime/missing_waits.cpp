#include "sim/runtime/missing_waits.hpp"

#include <algorithm>
#include <utility>

#include "sim/runtime/streams.hpp"

namespace sim {

void MissingWaits::launched(const Stream& stream, const void* from) {
  if (stream.is_capturing() || !stream.last || !stream.last->launch.kernel) return;
  const Launch& launch = stream.last->launch;
  const Kernel& kernel = *launch.kernel;
  last_launches_[&kernel] = {kernel.name, from, kernel.calls_runtime, stream.last};
  if (upload_ && (stream.flags & cudaStreamNonBlocking))
    warn_of_upload(launch, from ? HostStack::of_call(from) : HostStack::of_this_thread());
}

void MissingWaits::uploaded(u64 address) { upload_ = {address, HostStack::of_this_thread()}; }

void MissingWaits::warn_of_upload(const Launch& launch, const HostStack& stack) {
  const Region* target = upload_ ? device_.memory.find(upload_->address) : nullptr;
  if (!target || !launch.is_given(*target)) return;
  Report& report = device_.report;
  const SiteId copy = report.site_id(upload_->stack.line());
  report.add_note(
      report.site_id(stack.line()),
      text(launch.kernel->name, " is launched in a non-blocking stream, and is given memory that ",
           upload_->stack.api_function(), copy == 0 ? "" : " at " + report.describe(copy),
           " fills from pageable memory. Such an upload may still be in flight when the call "
           "returns, and this stream does not wait for it, so on a GPU the kernel can read old "
           "data. Use cudaMemcpyAsync in the kernel's stream, or cudaDeviceSynchronize() between "
           "the two."));
}

void MissingWaits::note_unfinished() {
  for (const auto& [kernel, launch] : last_launches_) {
    const TaskPtr task = launch.task.lock();
    const bool is_better = !unfinished_ || (launch.may_print && !unfinished_->may_print);
    if (task && !task->complete && is_better) unfinished_ = launch;
  }
}

void MissingWaits::conclude() {
  Report& report = device_.report;
  // A program that stops at an error has no reason to wait.
  if (report.last_failure || device_.sticky_error != cudaSuccess) return device_.flush_printed();
  const bool loses_output = !std::exchange(device_.printed, {}).empty();
  if (!loses_output && !unfinished_) return;

  const SiteId site =
      report.site_id(HostStack::of_call(unfinished_ ? unfinished_->from : nullptr).line());
  const std::string fact =
      text("main ended without waiting for ", unfinished_ ? unfinished_->kernel : "its kernels");
  if (loses_output) {
    report.add(
        {FindingKind::MissingWait,
         text(fact, ". What it prints is lost, unless the host happens to be slower than the GPU."),
         {.site = site, .kernel = ""}});
  } else {
    report.add_note(site, text(fact, ". A GPU need not finish it, and an error in it goes unseen. ",
                               "Call cudaDeviceSynchronize() before the end."));
  }
}

bool MissingWaits::is_too_soon_for(const Task& event) const {
  if (!event.complete && event.serial > newest_awaited_) return true;
  std::set<const Task*> seen;
  for (std::vector<const Task*> open{&event}; !open.empty();) {
    const Task* each = open.back();
    open.pop_back();
    if (each->complete || !seen.insert(each).second) continue;
    if (each->launch.kernel || each->action) return true;
    for (const TaskPtr& earlier : each->waits_for) open.push_back(earlier.get());
  }
  return false;
}

}  // namespace sim
