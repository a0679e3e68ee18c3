// A warp takes a tile by itself, and scatters straight to global memory. There are only so many
// tiles, however long they get, so one thread can add up each digit's counts.
// may be too slow

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>

constexpr unsigned kMostTiles = 4096;
constexpr unsigned kEveryone = ~0u;

template <bool kMoves>
__global__ void visit(const unsigned* from, unsigned* to, unsigned n, unsigned shift,
                      unsigned* table, const unsigned* starts) {
  __shared__ unsigned next[256];
  for (unsigned d = threadIdx.x; d < 256; d += 32) {
    next[d] = kMoves ? starts[d] + table[blockIdx.x * 256 + d] : 0;
  }
  __syncwarp();

  const unsigned length = (n / gridDim.x / 32 + 1) * 32;
  const unsigned end = min(n, (blockIdx.x + 1) * length);
  for (unsigned first = blockIdx.x * length; first < end; first += 32) {
    const bool is_real = first + threadIdx.x < end;
    const unsigned key = is_real ? from[first + threadIdx.x] : 0;
    const unsigned digit = is_real ? key >> shift & 255 : 256;
    const unsigned same = __match_any_sync(kEveryone, digit);
    const unsigned leader = __ffs(same) - 1;
    unsigned base = 0;
    if (is_real && threadIdx.x == leader) {
      base = next[digit];
      next[digit] = base + __popc(same);
    }
    __syncwarp();
    if (kMoves) {
      base = __shfl_sync(kEveryone, base, leader);
      if (is_real) to[base + __popc(same << (31 - threadIdx.x)) - 1] = key;
    }
  }
  if (!kMoves) {
    for (unsigned d = threadIdx.x; d < 256; d += 32) table[blockIdx.x * 256 + d] = next[d];
  }
}

__global__ void accumulate(unsigned* table, unsigned tiles, unsigned* starts) {
  __shared__ unsigned totals[256];
  unsigned sum = 0;
  for (unsigned tile = 0; tile != tiles; ++tile) {
    const unsigned count = table[tile * 256 + threadIdx.x];
    table[tile * 256 + threadIdx.x] = sum;
    sum += count;
  }
  totals[threadIdx.x] = sum;
  __syncthreads();
  unsigned start = 0;
  for (unsigned d = 0; d != threadIdx.x; ++d) start += totals[d];
  starts[threadIdx.x] = start;
}

void radix_sort(const unsigned* in, unsigned* out, std::size_t n, void* scratch,
                cudaStream_t stream) {
  const unsigned tiles = std::min<unsigned>(n / 2048 + 1, kMostTiles);
  unsigned* starts = static_cast<unsigned*>(scratch);
  unsigned* table = starts + 256;
  unsigned* buffers[] = {table + tiles * 256, out};
  for (unsigned pass = 0; pass != 4; ++pass) {
    const unsigned* from = pass == 0 ? in : buffers[(pass + 1) % 2];
    visit<false><<<tiles, 32, 0, stream>>>(from, nullptr, n, 8 * pass, table, starts);
    accumulate<<<1, 256, 0, stream>>>(table, tiles, starts);
    visit<true><<<tiles, 32, 0, stream>>>(from, buffers[pass % 2], n, 8 * pass, table, starts);
  }
}
