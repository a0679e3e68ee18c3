// radix-sort, tuned. Three ideas on top of the plain solution:
//
// 1. One kernel makes the histograms of all four digits, since no pass changes them.
// 2. Each pass is then one sweep: a tile looks back for the counts of the tiles before it, with a
//    thread for each digit.
// 3. Eight ballots find the lanes with the same digit, in a time that does not depend on the keys.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cuda/atomic>

constexpr unsigned kRounds = 28;      // keys for each thread of a sweep
constexpr unsigned kBlocksPerSm = 4;  // resident at once, which caps a sweep's registers
constexpr unsigned kHistogramBlocksPerSm = 8;
constexpr unsigned kHistogramLoads = 4;  // uint4s that each thread has in flight

constexpr unsigned kBits = 8;
constexpr unsigned kDigits = 1 << kBits;
constexpr unsigned kPasses = 32 / kBits;
constexpr unsigned kThreads = kDigits;  // thread d looks after digit d
constexpr unsigned kWarps = kThreads / 32;
constexpr unsigned kTile = kThreads * kRounds;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Fills the last tile. It has the highest digit in every pass, so it stays at the tile's end.
constexpr unsigned kPadding = 0xFFFFFFFF;

// A record is a flag in the two highest bits, and a number in the others. A pass has a row of them
// for each tile, and one more in front, which says where each digit starts in the output.
using AtomicRecord = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;
constexpr unsigned kOwnCount = 1u << 30;  // the tile has so many keys with this digit
constexpr unsigned kEndPlace = 2u << 30;  // the next tile's keys with this digit start here
constexpr unsigned kNumber = kOwnCount - 1;

// The sum of `value` over the threads before this one. Every thread must call it, and only once.
__device__ unsigned sum_before(unsigned value) {
  __shared__ unsigned warp_totals[kWarps];
  unsigned sum = value;
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(kAllLanes, sum, distance);
    if (threadIdx.x % 32 >= distance) sum += earlier;
  }
  if (threadIdx.x % 32 == 31) warp_totals[threadIdx.x / 32] = sum;
  __syncthreads();
  for (unsigned warp = 0; warp < kWarps; ++warp) {
    if (warp < threadIdx.x / 32) sum += warp_totals[warp];
  }
  return sum - value;
}

__device__ unsigned digit_of(unsigned key, unsigned pass) {
  return key >> kBits * pass & (kDigits - 1);
}

// Adds the keys' digits to the front row of each pass's records.
__global__ void __launch_bounds__(kThreads)
    histogram_kernel(const unsigned* keys, unsigned n, unsigned* records, unsigned per_pass) {
  __shared__ unsigned histograms[kPasses][kDigits];
  for (auto& histogram : histograms) histogram[threadIdx.x] = 0;
  __syncthreads();

  const auto count = [&](unsigned key) {
#pragma unroll
    for (unsigned pass = 0; pass < kPasses; ++pass) {
      atomicAdd(&histograms[pass][digit_of(key, pass)], 1);
    }
  };
  constexpr unsigned kChunk = kThreads * kHistogramLoads * 4;
  const unsigned chunks = n / kChunk;
  for (unsigned chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) {
    const auto* first = reinterpret_cast<const uint4*>(keys + chunk * kChunk) + threadIdx.x;
    uint4 fours[kHistogramLoads];
    for (unsigned i = 0; i < kHistogramLoads; ++i) fours[i] = first[i * kThreads];
#pragma unroll
    for (const uint4 four : fours) {
      count(four.x);
      count(four.y);
      count(four.z);
      count(four.w);
    }
  }
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  for (unsigned i = chunks * kChunk + thread; i < n; i += gridDim.x * kThreads) count(keys[i]);
  __syncthreads();

  for (unsigned pass = 0; pass < kPasses; ++pass) {
    atomicAdd(&records[pass * per_pass + threadIdx.x], histograms[pass][threadIdx.x]);
  }
}

// Block p turns the histogram of pass p into starting places. Every look back stops there at last.
__global__ void starts_kernel(unsigned* records, unsigned per_pass) {
  unsigned& record = records[blockIdx.x * per_pass + threadIdx.x];
  record = kEndPlace | sum_before(record);
}

// The lanes that agree with this one in a bit of their digits. Written in C++, it tests the bit
// twice.
__device__ unsigned lanes_agreeing(unsigned digit, unsigned bit) {
  unsigned lanes = 0;
  asm volatile(
      "{\n"
      "  .reg .pred is_set;\n"
      "  and.b32 %0, %1, %2;\n"
      "  setp.ne.u32 is_set, %0, 0;\n"
      "  vote.sync.ballot.b32 %0, is_set, 0xFFFFFFFF;\n"
      "  @!is_set not.b32 %0, %0;\n"
      "}"
      : "=r"(lanes)
      : "r"(digit), "r"(bit));
  return lanes;
}

// Gives each lane the next free place for its digit. Lanes with one digit keep their order.
__device__ unsigned take_place(unsigned* next, unsigned digit) {
  const unsigned lane = threadIdx.x % 32;
  unsigned peers = kAllLanes;
#pragma unroll
  for (unsigned bit = 1; bit < kDigits; bit *= 2) peers &= lanes_agreeing(digit, bit);
  const unsigned last_peer = 31 - __clz(peers);
  const unsigned through_lane = __popc(peers & ((2u << lane) - 1));
  unsigned first_place = 0;
  if (lane == last_peer) first_place = atomicAdd(&next[digit], through_lane);
  __syncwarp();  // the next round's additions come after these
  return __shfl_sync(kAllLanes, first_place, last_peer) + through_lane - 1;
}

// Where this tile's keys with the digit of `record` start in the output.
__device__ unsigned look_back(unsigned* record) {
  unsigned place = 0;
  unsigned seen = 0;
  while (seen < kEndPlace) {
    record -= kDigits;
    do {
      seen = AtomicRecord(*record).load(cuda::memory_order_relaxed);
    } while (seen == 0);
    place += seen & kNumber;
  }
  return place;
}

template <unsigned kPass>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    sweep_kernel(const unsigned* from, unsigned* to, unsigned n, unsigned* tickets,
                 unsigned* records) {
  __shared__ unsigned by_warp[kWarps][kDigits];  // first counts, and then places in `sorted`
  __shared__ unsigned sorted[kTile];
  __shared__ unsigned moves[kDigits];  // from a key's place in `sorted` to its place in `to`
  __shared__ unsigned ticket;

  const unsigned warp = threadIdx.x / 32;
  const unsigned own_digit = threadIdx.x;
  if (threadIdx.x == 0) ticket = atomicAdd(tickets, 1);
  for (auto& row : by_warp) row[own_digit] = 0;
  __syncthreads();
  const unsigned tile = ticket;
  const unsigned length = min(kTile, n - tile * kTile);

  // Only the last tile pays for guards.
  const unsigned first = warp * 32 * kRounds + threadIdx.x % 32;
  const unsigned* source = from + (tile * kTile + first);
  unsigned keys[kRounds];
  if (length == kTile) {
#pragma unroll
    for (unsigned r = 0; r < kRounds; ++r) keys[r] = source[32 * r];
  } else {
#pragma unroll
    for (unsigned r = 0; r < kRounds; ++r) {
      keys[r] = first + 32 * r < length ? source[32 * r] : kPadding;
    }
  }
#pragma unroll
  for (const unsigned key : keys) atomicAdd(&by_warp[warp][digit_of(key, kPass)], 1);
  __syncthreads();

  // The counts are published before the tile is sorted, and looked for after it. So a look back
  // seldom has to wait.
  unsigned in_tile = 0;
  for (const auto& row : by_warp) in_tile += row[own_digit];
  unsigned* record = &records[(tile + 1) * kDigits + own_digit];
  AtomicRecord(*record).store(kOwnCount | in_tile, cuda::memory_order_relaxed);

  const unsigned start_in_tile = sum_before(in_tile);
  unsigned place = start_in_tile;
  for (auto& row : by_warp) {
    const unsigned in_warp = row[own_digit];
    row[own_digit] = place;
    place += in_warp;
  }
  __syncthreads();

#pragma unroll
  for (const unsigned key : keys) {
    // This picks out the same byte as digit_of. If the compiler saw that, it would keep every key's
    // digit from the counting above, and run out of registers.
    const unsigned digit = __byte_perm(key, 0, 0x4440 + kPass);
    sorted[take_place(by_warp[warp], digit)] = key;
  }

  const unsigned start = look_back(record);
  AtomicRecord(*record).store(kEndPlace | (start + in_tile), cuda::memory_order_relaxed);
  moves[own_digit] = start - start_in_tile;
  __syncthreads();

  const auto write = [&](unsigned i) {
    const unsigned key = sorted[i];
    to[i + moves[digit_of(key, kPass)]] = key;
  };
  if (length == kTile) {
#pragma unroll
    for (unsigned r = 0; r < kRounds; ++r) write(r * kThreads + threadIdx.x);
  } else {
    for (unsigned i = threadIdx.x; i < length; i += kThreads) write(i);
  }
}

void radix_sort(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                cudaStream_t stream) {
  if (n == 0) return;

  int device = 0;
  int sms = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);

  // The scratch memory holds the records, the ticket counters, and then a spare array of keys. The
  // counters get a whole row, so that the keys stay aligned.
  const unsigned tiles = (n + kTile - 1) / kTile;
  const unsigned per_pass = (tiles + 1) * kDigits;
  auto* records = static_cast<unsigned*>(scratch);
  unsigned* tickets = records + kPasses * per_pass;
  unsigned* spare = tickets + kDigits;
  cudaMemsetAsync(scratch, 0, (spare - records) * sizeof(unsigned), stream);

  const unsigned blocks = std::min(tiles, sms * kHistogramBlocksPerSm);
  histogram_kernel<<<blocks, kThreads, 0, stream>>>(in, n, records, per_pass);
  starts_kernel<<<kPasses, kThreads, 0, stream>>>(records, per_pass);

  const auto sweep = [&](auto kernel, unsigned pass, const unsigned* from, unsigned* to) {
    kernel<<<tiles, kThreads, 0, stream>>>(from, to, n, tickets + pass, records + pass * per_pass);
  };
  sweep(sweep_kernel<0>, 0, in, spare);
  sweep(sweep_kernel<1>, 1, spare, out);
  sweep(sweep_kernel<2>, 2, out, spare);
  sweep(sweep_kernel<3>, 3, spare, out);
}
