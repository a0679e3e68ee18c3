#pragma once

namespace kernelcraft {

// While this lives and `applies`, operator new refuses a gigabyte or more at once.
class HostMemoryLimit {
 public:
  explicit HostMemoryLimit(bool applies);
  HostMemoryLimit(const HostMemoryLimit&) = delete;
  HostMemoryLimit& operator=(const HostMemoryLimit&) = delete;
  ~HostMemoryLimit();
};

}  // namespace kernelcraft
