#pragma once

// Lets an answer meet GPUs other than the one at hand, so that figures written into it fail.

#include <cuda_runtime_api.h>

#include <map>
#include <string>

namespace kernelcraft {

using DeviceAttributes = std::map<cudaDeviceAttr, int>;

// While it lives, the queries of the runtime and the driver report these attributes, and no kernel
// can opt in to more shared memory than they allow. Only one may live at a time.
// With a `device` above 0, the runtime counts that many GPUs before it, and it is the current one.
class PretendedGpu {
 public:
  explicit PretendedGpu(DeviceAttributes attributes, int device = 0);
  PretendedGpu(const PretendedGpu&) = delete;
  PretendedGpu& operator=(const PretendedGpu&) = delete;
  ~PretendedGpu();

  // The most dynamic shared memory that a kernel has been granted meanwhile.
  int granted_shared_bytes() const;
};

// Why a pretended GPU has refused shared memory, since this was last forgotten. It is empty if none
// has. The runtime cannot say, because it knows only the real GPU.
const std::string& pretended_refusal();
void forget_pretended_refusal();

// What the runtime reports just now of the current device.
int device_attribute(cudaDeviceAttr which);

}  // namespace kernelcraft
