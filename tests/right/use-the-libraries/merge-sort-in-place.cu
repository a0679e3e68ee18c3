// A product of matrices with one row in place of GEMV, and a stable merge sort in the outputs.

#include <cublas_v2.h>
#include <cub/device/device_for.cuh>
#include <cub/device/device_merge_sort.cuh>

struct Higher {
  __device__ bool operator()(float a, float b) const { return a > b; }
};

struct Number {
  int* ids;
  __device__ void operator()(int i) const { ids[i] = i; }
};

void rank_items(const float* items, const float* query, int n, int dims, int* ids, float* scores,
                cudaStream_t stream) {
  static const cublasHandle_t blas = [] {
    cublasHandle_t made = nullptr;
    cublasCreate(&made);
    return made;
  }();
  if (n < 1) return;

  const float factors[] = {1, 0};
  cublasSetStream(blas, stream);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, n, dims, &factors[0], query, 1, items, dims,
              &factors[1], scores, 1);
  cub::DeviceFor::Bulk(n, Number{ids}, stream);

  void* room = nullptr;
  std::size_t bytes = 0;
  cub::DeviceMergeSort::StableSortPairs(room, bytes, scores, ids, n, Higher{}, stream);
  cudaMallocAsync(&room, bytes, stream);
  cub::DeviceMergeSort::StableSortPairs(room, bytes, scores, ids, n, Higher{}, stream);
  cudaFreeAsync(room, stream);
}
