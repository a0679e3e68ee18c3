// What programs that are written for several GPUs ask, even where they find only one.
#include <cstdio>
#include <cstring>

#include "sim/runtime/runtime.hpp"

using namespace sim;

namespace {

constexpr const char* kBusId = "0000:00:00.0";

cudaError_t check_devices(std::initializer_list<int> devices) {
  return api([&](Runtime&) {
    for (const int device : devices)
      require(device == 0, cudaErrorInvalidDevice, "The simulator has one GPU, which is device 0.");
  });
}

cudaError_t refuse_peer(cudaError_t error = cudaErrorInvalidDevice) {
  return api([&](Runtime&) {
    reject(error, "The simulator has one GPU, and a device is not its own peer.");
  });
}

cudaMemcpy3DParms without_devices(const cudaMemcpy3DPeerParms& p) {
  return {p.srcArray, p.srcPos, p.srcPtr, p.dstArray,
          p.dstPos,   p.dstPtr, p.extent, cudaMemcpyDefault};
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return refuse_peer(peer == 0 ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceDisablePeerAccess(int) { return refuse_peer(); }
cudaError_t cudaDeviceGetP2PAttribute(int*, cudaDeviceP2PAttr, int, int) { return refuse_peer(); }

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return check_devices({count > 0 ? devices[0] : 0, count > 1 ? 1 : 0});
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int bytes, int device) {
  if (id && bytes > 0) std::snprintf(id, bytes, "%s", kBusId);
  return check_devices({device});
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return api([&](Runtime&) {
    require(id && std::strcmp(id, kBusId) == 0, cudaErrorInvalidDevice);
    give(device, 0);
  });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int device, size_t bytes) {
  const cudaError_t error = check_devices({to_device, device});
  return error != cudaSuccess ? error : cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int device, size_t bytes,
                                cudaStream_t stream) {
  const cudaError_t error = check_devices({to_device, device});
  return error != cudaSuccess ? error : cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) {
  const cudaMemcpy3DParms plain = without_devices(*p);
  const cudaError_t error = check_devices({p->dstDevice, p->srcDevice});
  return error != cudaSuccess ? error : cudaMemcpy3D(&plain);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  const cudaMemcpy3DParms plain = without_devices(*p);
  const cudaError_t error = check_devices({p->dstDevice, p->srcDevice});
  return error != cudaSuccess ? error : cudaMemcpy3DAsync(&plain, stream);
}

}  // extern "C"
