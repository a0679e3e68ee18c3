#pragma once

#include <filesystem>
#include <memory>
#include <utility>

namespace kernelcraft {

// A private folder that is removed with everything in it.
class TempDir {
 public:
  TempDir();
  TempDir(TempDir&& other) noexcept
      : home_(std::move(other.home_)), path_(std::exchange(other.path_, {})) {}
  TempDir& operator=(TempDir&& other) noexcept {
    std::swap(home_, other.home_);
    std::swap(path_, other.path_);
    return *this;
  }
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  struct Home;
  std::shared_ptr<Home> home_;
  std::filesystem::path path_;
};

// Removes the folders that this user's killed processes have left in `parent`.
void remove_abandoned_temp_dirs(const std::filesystem::path& parent);

}  // namespace kernelcraft
