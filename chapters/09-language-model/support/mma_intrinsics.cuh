#pragma once

// The PTX of the tensor cores, with one small function around each instruction. It needs compute
// capability 8.0. Because of this file's name, the simulator cites the lines that call them.

#include <cuda_bf16.h>
#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

using Bf16 = __nv_bfloat16;

constexpr int kChunk = 8;  // elements in 16 bytes

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Starts to copy a chunk from global to shared memory, as __pipeline_memcpy_async does. Unless the
// chunk `exists`, nothing is read and zeros arrive.
__device__ inline void copy_chunk(Bf16* to, const Bf16* from, bool exists = true) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(shared_address(to)), "l"(from), "r"(exists ? 16 : 0)
               : "memory");
}

// A warp loads four 8 x 8 matrices from shared memory. Lane 8 * i + r says where row r of matrix i
// is. In to[i], lane l gets row l / 4 of matrix i, at columns l % 4 * 2 and the next.
__device__ inline void load_matrices(unsigned (&to)[4], const Bf16* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

// The same, but each of the four matrices is transposed on the way.
__device__ inline void load_matrices_transposed(unsigned (&to)[4], const Bf16* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

// A warp adds a * transpose(b) to 16 x 8 sums, where a is 16 x 16 and b is 8 x 16.
//   a      its upper left, lower left, upper right and lower right quarters
//   sums   lane l has columns l % 4 * 2 and the next: of row l / 4, and then of row l / 4 + 8
__device__ inline void multiply_add(float (&sums)[4], const unsigned (&a)[4], unsigned b_left,
                                    unsigned b_right) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
      " {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right));
}

// Rounds two floats to BF16, and puts them in one word in the order in which memory holds them.
__device__ inline unsigned round_pair(float first, float second) {
  unsigned pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}
