#pragma once

// Lets an answer meet GPUs other than the one at hand, so that figures written into it fail.

#include <cuda_runtime_api.h>

#include <map>

namespace kernelcraft {

using DeviceAttributes = std::map<cudaDeviceAttr, int>;

// While it lives, the queries of the runtime and the driver report these attributes, and no kernel
// can opt in to more shared memory than they allow. Only one may live at a time.
class PretendedGpu {
 public:
  explicit PretendedGpu(DeviceAttributes attributes);
  PretendedGpu(const PretendedGpu&) = delete;
  PretendedGpu& operator=(const PretendedGpu&) = delete;
  ~PretendedGpu();

  // The most dynamic shared memory that a kernel has been granted meanwhile.
  int granted_shared_bytes() const;
};

// What the runtime reports just now.
int device_attribute(cudaDeviceAttr which);

}  // namespace kernelcraft
