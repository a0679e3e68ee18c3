// CUB's device algorithms and Thrust. All must give the right result and raise no alarm.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>

#include "scenarios.cuh"

constexpr int kCount = 30011;

std::vector<int> scrambled() {
  std::vector<int> values(kCount);
  for (int index = 0; index < kCount; ++index) values[index] = index * 7919 % 1000;
  return values;
}

/// Calls a CUB algorithm twice: for the size of its scratch memory, and for the work.
template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  std::size_t bytes = 0;
  EXPECT(algorithm(nullptr, bytes) == cudaSuccess);
  EXPECT(algorithm(uninitialized<char>(bytes), bytes) == cudaSuccess);
}

SCENARIO(cub_reduce) {
  int *in = counting(kCount), *out = uninitialized(1);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, kCount);
  });
  EXPECT(value_at(out) == triangle(kCount));
}

SCENARIO(cub_scan) {
  auto expected = scrambled();
  int *in = upload(expected), *out = uninitialized(kCount);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, kCount);
  });
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  EXPECT(download(out, kCount) == expected);
}

SCENARIO(cub_radix_sort) {
  auto expected = scrambled();
  int *in = upload(expected), *out = uninitialized(kCount);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, kCount);
  });
  std::sort(expected.begin(), expected.end());
  EXPECT(download(out, kCount) == expected);
}

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

SCENARIO(cub_select) {
  auto expected = scrambled();
  int *in = upload(expected), *out = uninitialized(kCount), *count = uninitialized(1);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in, out, count, kCount, IsOdd{});
  });
  std::erase_if(expected, [](int value) { return value % 2 == 0; });
  EXPECT(download(out, value_at(count)) == expected);
}

SCENARIO(cub_histogram) {
  int *in = upload(scrambled()), *bins = uninitialized(100);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, bins, 101, 0, 1000, kCount);
  });
  std::vector<int> expected(100);
  for (const int value : scrambled()) ++expected[value / 10];
  EXPECT(download(bins, 100) == expected);
}

struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

SCENARIO(thrust_merge_sort) {
  auto expected = scrambled();
  thrust::device_vector<int> values(expected.begin(), expected.end());
  thrust::stable_sort(values.begin(), values.end(), ByLastDigit{});
  std::stable_sort(expected.begin(), expected.end(), ByLastDigit{});
  EXPECT(download(values.data().get(), kCount) == expected);
}

SCENARIO(thrust_unique_in_place) {
  std::vector<int> runs(5000);
  for (std::size_t index = 0; index < runs.size(); ++index) runs[index] = index / 50;
  thrust::device_vector<int> values(runs.begin(), runs.end());
  EXPECT(thrust::unique(values.begin(), values.end()) - values.begin() == 100);
  EXPECT(values[99] == 99);
}

SCENARIO(thrust_transform) {
  const auto host = scrambled();
  thrust::device_vector<int> values(host.begin(), host.end()), twos(kCount, 2);
  thrust::transform(values.begin() + 1, values.end(), twos.begin(), twos.begin(),
                    thrust::multiplies<int>());
  EXPECT(thrust::reduce(twos.begin(), twos.end()) ==
         2 * std::accumulate(host.begin() + 1, host.end(), 1));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
