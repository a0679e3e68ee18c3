// octree, tuned: all nodes of a level share three launches, and points are not copied back.

#include <cuda_runtime.h>

#include "api.hpp"

constexpr int kThreads = 256;
constexpr int kOwn = 8;  // points for each thread
constexpr int kSlice = kOwn * kThreads;
constexpr int kOctants = 8;
constexpr int kTopBit = 15;  // the bit of the coordinates by which the root is split
constexpr int kMostPoints = 1 << 20;
constexpr int kMostNodes = 1 + 2000 * kOctants;

// Up to kSlice points of one node, from its point number `offset` on. That is a block's work.
struct Slice {
  int node;
  int offset;
};

// There is one set of these, so two trees must not be built at the same time.
__device__ Slice slices[kMostNodes + kMostPoints / kSlice];
__device__ int places_taken[kMostNodes];  // in each node's range

// The points of a level's nodes lie in `from`, and those of their children will lie in `to`.
struct Level {
  int bit;
  Point* from;
  Point* to;
};

__device__ int octant_of(const Point& p, int bit) {
  return (p.x >> bit & 1) + 2 * (p.y >> bit & 1) + 4 * (p.z >> bit & 1);
}

// A thread's points of its block's slice. All are asked for before any is used.
struct OwnPoints {
  int first;  // the others follow at distances of kThreads
  int end;
  Point points[kOwn];

  __device__ OwnPoints(const Point* from, const Node& node, int offset)
      : first(node.first + offset + threadIdx.x), end(node.first + node.count) {
    for (int k = 0; k < kOwn; ++k) points[k] = has(k) ? from[first + k * kThreads] : Point{};
  }
  __device__ bool has(int k) const { return first + k * kThreads < end; }
};

// Counts the points of each child. A leaf has a slice only if its points must go back to
// tree.points.
__global__ void count_slices(Octree tree, Level level) {
  const Slice slice = slices[blockIdx.x];
  const Node node = tree.nodes[slice.node];
  const OwnPoints own(level.from, node, slice.offset);
  if (node.first_child < 0) {
    for (int k = 0; k < kOwn; ++k) {
      if (own.has(k)) tree.points[own.first + k * kThreads] = own.points[k];
    }
    return;
  }
  __shared__ int counts[kOctants];
  const int o = threadIdx.x;
  if (o < kOctants) counts[o] = 0;
  __syncthreads();
  for (int k = 0; k < kOwn; ++k) {
    if (own.has(k)) atomicAdd(&counts[octant_of(own.points[k], level.bit)], 1);
  }
  __syncthreads();
  if (o < kOctants) atomicAdd(&tree.nodes[node.first_child + o].count, counts[o]);
}

__global__ void move_slices(Octree tree, Level level) {
  const Slice slice = slices[blockIdx.x];
  const Node node = tree.nodes[slice.node];
  if (node.first_child < 0) return;
  const OwnPoints own(level.from, node, slice.offset);

  __shared__ int counts[kOctants], starts[kOctants];
  const int o = threadIdx.x;
  if (o < kOctants) counts[o] = 0;
  __syncthreads();
  int ranks[kOwn] = {};
  for (int k = 0; k < kOwn; ++k) {
    if (own.has(k)) ranks[k] = atomicAdd(&counts[octant_of(own.points[k], level.bit)], 1);
  }
  __syncthreads();
  if (o < kOctants) {
    Node* children = tree.nodes + node.first_child;
    int first = node.first;
    for (int before = 0; before < o; ++before) first += children[before].count;
    if (slice.offset == 0) children[o].first = first;
    starts[o] = first + atomicAdd(&places_taken[node.first_child + o], counts[o]);
  }
  __syncthreads();
  for (int k = 0; k < kOwn; ++k) {
    const Point p = own.points[k];
    if (own.has(k)) level.to[starts[octant_of(p, level.bit)] + ranks[k]] = p;
  }
}

// One block decides which of the nodes from `begin` up to `end` are split, and lists the slices.
__global__ void plan_level(Octree tree, Level level, int begin, int end) {
  __shared__ int node_count, slice_count;
  if (threadIdx.x == 0) {
    if (begin == 0) tree.nodes[0] = {0, tree.point_count, -1};
    node_count = end;
    slice_count = 0;
  }
  __syncthreads();
  for (int id = begin + threadIdx.x; id < end; id += kThreads) {
    const int n = tree.nodes[id].count;
    const bool is_split = n > tree.leaf_size && level.bit >= 0;
    if (is_split) {
      const int first_child = atomicAdd(&node_count, kOctants);
      tree.nodes[id].first_child = first_child;
      for (int child = first_child; child < first_child + kOctants; ++child) {
        tree.nodes[child] = {0, 0, -1};
        places_taken[child] = 0;
      }
    }
    if (!is_split && level.from == tree.points) continue;
    int next = atomicAdd(&slice_count, (n + kSlice - 1) / kSlice);
    for (int offset = 0; offset < n; offset += kSlice) slices[next++] = {id, offset};
  }
  __syncthreads();
  if (threadIdx.x != 0) return;

  *tree.node_count = node_count;
  if (slice_count > 0) count_slices<<<slice_count, kThreads>>>(tree, level);
  if (node_count > end) {
    move_slices<<<slice_count, kThreads>>>(tree, level);
    plan_level<<<1, kThreads>>>(tree, {level.bit - 1, level.to, level.from}, end, node_count);
  }
  if (cudaGetLastError() != cudaSuccess) __trap();
}

void build_octree(Octree tree, cudaStream_t stream) {
  plan_level<<<1, kThreads, 0, stream>>>(tree, {kTopBit, tree.points, tree.spare}, 0, 1);
}
