#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/temp_dir.hpp"

namespace kernelcraft {

namespace fs = std::filesystem;

// Owns a POSIX file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  void close();

 private:
  int fd_;
};

// Returns false, with errno set, if not every byte could be written.
bool write_all(int fd, std::string_view bytes);

std::string read_file(const fs::path& path);

enum class IfExists { replace, keep };

// Creates missing folders. A kill at any moment leaves either the old file or the new one.
// Returns false if a file was there and was kept.
bool write_file(const fs::path& path, std::string_view content,
                IfExists if_exists = IfExists::replace);

// Writes the first of `stem`.1`extension`, `stem`.2`extension`, ... that does not exist yet.
fs::path write_numbered_file(const fs::path& folder, std::string_view stem,
                             std::string_view extension, std::string_view content);

// Waits for an exclusive lock, which the system releases even if the process is killed.
// Ctrl-C ends the wait with Cancelled.
class FileLock {
 public:
  explicit FileLock(const fs::path& path, const std::function<void()>& before_waiting = {});

 private:
  Descriptor file_;
};

}  // namespace kernelcraft
