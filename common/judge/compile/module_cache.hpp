#pragma once

// Keeps compiled answers in the build folder, one for each source and set of options.

#include <string>

#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

class ModuleCache {
 public:
  ModuleCache(const Course& course, const Exercise& exercise, const fs::path& source,
              const CompileOptions& options);

  // Fills a compilation whose folder has its links, unless anything that went into it has changed.
  bool restore(Compilation& compilation) const;

  // Takes one that has succeeded.
  void store(const Compilation& compilation) const;

 private:
  fs::path slot_;
  std::string inputs_;
};

}  // namespace kernelcraft
