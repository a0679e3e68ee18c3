#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>

#include <fmt/format.h>

#include "base/error.hpp"

namespace kernelcraft::video {

// A file that is written piece by piece, and gets its name only when it is whole.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path)
      : path_(path), partial_(path.string() + ".part") {
    if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
      throw CourseError(fmt::format("Cannot write {}: it is not an ordinary file.", path.string()));
    }
    file_.open(partial_, std::ios::binary);
    require_good();
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    std::error_code already_gone;
    std::filesystem::remove(partial_, already_gone);
  }

  void append(std::span<const std::uint8_t> bytes) {
    file_.write(reinterpret_cast<const char*>(bytes.data()),
                static_cast<std::streamsize>(bytes.size()));
    require_good();
  }

  void keep() {
    file_.close();
    require_good();
    std::filesystem::rename(partial_, path_);
  }

 private:
  void require_good() const {
    if (!file_)
      throw CourseError(fmt::format("Cannot write {}: {}.", path_.string(), std::strerror(errno)));
  }

  std::filesystem::path path_;
  std::filesystem::path partial_;
  std::ofstream file_;
};

}  // namespace kernelcraft::video
