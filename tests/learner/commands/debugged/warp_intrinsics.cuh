#pragma once

// By the name of its file, this counts as the toolkit's code.
__device__ __forceinline__ void meet_intrinsic() { asm volatile("bar.warp.sync -1;"); }
