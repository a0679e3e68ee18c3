#pragma once

#include <cstddef>
#include <functional>

namespace kernelcraft {

// Calls `job` for 0 .. count-1 on all usable cores, and rethrows the first exception. No more than
// `limit` calls run at once, unless that is 0.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job,
                  std::size_t limit = 0);

// The same for consecutive ranges [begin, end) of at most `grain` indices.
void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t begin, std::size_t end)>& job);

}  // namespace kernelcraft
