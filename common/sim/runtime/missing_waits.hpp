// Waits whose absence a GPU can show, although no access of the program's is seen to race.
#pragma once

#include "sim/machine/device.hpp"
#include "sim/runtime/host_stack.hpp"

namespace sim {

struct Stream;

class MissingWaits {
 public:
  explicit MissingWaits(Device& device) : device_(device) {}

  /// The stream's last task is a launch. `from` is the return address of its <<<...>>>, or null.
  void launched(const Stream& stream, const void* from);

  /// cudaMemcpy has returned from an upload of pageable memory, which may not have arrived yet.
  void uploaded(u64 address);
  /// The program has waited for something, or has recorded an event that it could wait for.
  void forget_upload() { upload_.reset(); }

  void waited_for(const Task& task) { newest_awaited_ = std::max(newest_awaited_, task.serial); }
  /// Whether a GPU would not have reached a recorded event yet. Even in an idle stream that takes
  /// longer than the next call, so some wait must have come between.
  bool is_too_soon_for(const Task& event) const;

  /// Call before the work that is left over at the end of the program is run.
  void note_unfinished();
  /// The program has waited for all work.
  void forget_unfinished() { unfinished_.reset(); }
  /// Call at the very end. Drops what kernels have printed since the last wait, as a GPU does.
  void conclude();

 private:
  struct Launched {
    std::string kernel;
    const void* from;
    bool may_print;
    std::weak_ptr<Task> task;
  };
  struct Upload {
    u64 address;
    HostStack stack;
  };

  void warn_of_upload(const Launch& launch, const HostStack& stack);

  Device& device_;
  std::map<const Kernel*, Launched> last_launches_;
  std::optional<Launched> unfinished_;
  std::optional<Upload> upload_;
  u64 newest_awaited_ = 0;  ///< The serial number of a task.
};

}  // namespace sim
