#include <cub/device/device_radix_sort.cuh>

void radix_sort(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                cudaStream_t stream) {
  std::size_t scratch_bytes = 6 * n + 65536;
  cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, in, out, static_cast<int>(n), 0, 32,
                                 stream);
}
