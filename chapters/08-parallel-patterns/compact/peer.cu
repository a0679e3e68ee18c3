#include <cub/device/device_select.cuh>

struct IsAbove {
  int threshold;
  __device__ bool operator()(int value) const { return value > threshold; }
};

void keep_above(const int* in, std::size_t n, int threshold, int* out, unsigned* count,
                void* scratch, cudaStream_t stream) {
  std::size_t scratch_bytes = n / 8 + 4096;
  cub::DeviceSelect::If(scratch, scratch_bytes, in, out, count, static_cast<int>(n),
                        IsAbove{threshold}, stream);
}
