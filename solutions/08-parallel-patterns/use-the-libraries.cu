// use-the-libraries: cuBLAS scores the items, Thrust numbers them, and CUB sorts them. Everything
// is queued in one stream, the memory included, and the host waits for nothing.

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <cub/device/device_radix_sort.cuh>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <stdexcept>

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

// Memory for the work that is queued in a stream while this object lives. That work may run long
// after the destructor, because the freeing is queued behind it.
template <class T>
class StreamArray {
 public:
  StreamArray(std::size_t count, cudaStream_t stream) : stream_(stream) {
    check(cudaMallocAsync(&data_, count * sizeof(T), stream));
  }
  StreamArray(const StreamArray&) = delete;
  ~StreamArray() { cudaFreeAsync(data_, stream_); }

  T* data() const { return data_; }

 private:
  T* data_ = nullptr;
  cudaStream_t stream_;
};

// Left to itself, the pool gives its free memory back to the driver whenever the host waits, and
// the next call has to ask for it again.
void keep_freed_memory_in_the_pool() {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  std::uint64_t bytes_to_keep = 256 << 20;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetMemPool(&pool, device));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes_to_keep));
}

// Names a stretch of the host's time for Nsight Systems.
struct Range {
  explicit Range(const char* name) { nvtxRangePushA(name); }
  ~Range() { nvtxRangePop(); }
};

void compute_scores(const float* items, const float* query, int n, int dims, float* scores,
                    cudaStream_t stream) {
  const Range range("score");
  // A handle is slow to create, so there is one for all calls.
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasCreate(&handle));
  check(cublasSetStream(handle, stream));

  // cuBLAS reads columns. To it, each item is a column of a matrix with `dims` rows.
  const float one = 1;
  const float zero = 0;
  check(cublasSgemv(handle, CUBLAS_OP_T, dims, n, &one, items, dims, query, 1, &zero, scores, 1));
}

void sort_by_score(const float* unsorted, int n, int* ids, float* scores, cudaStream_t stream) {
  const Range range("sort");
  const StreamArray<int> numbers(n, stream);
  thrust::sequence(thrust::cuda::par_nosync.on(stream), numbers.data(), numbers.data() + n);

  // A radix sort is stable, so equal scores stay in the order of their numbers.
  std::size_t bytes = 0;
  const auto sort = [&](void* temporary) {
    check(cub::DeviceRadixSort::SortPairsDescending(temporary, bytes, unsorted, scores,
                                                    numbers.data(), ids, n, 0, 32, stream));
  };
  sort(nullptr);  // only sets `bytes`
  const StreamArray<std::byte> temporary(bytes, stream);
  sort(temporary.data());
}

void rank_items(const float* items, const float* query, int n, int dims, int* ids, float* scores,
                cudaStream_t stream) {
  if (n == 0) return;

  static std::once_flag first_call;
  std::call_once(first_call, keep_freed_memory_in_the_pool);

  const StreamArray<float> unsorted(n, stream);
  compute_scores(items, query, n, dims, unsorted.data(), stream);
  sort_by_score(unsorted.data(), n, ids, scores, stream);
}
