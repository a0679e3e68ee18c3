#pragma once

// Reads YUV4MPEG2 files: a line of text, and then raw frames.

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "picture.hpp"
#include "stream_writer.hpp"

namespace kernelcraft::video {

// Takes progressive 8-bit 4:2:0 video that an H.264 stream can hold. Anything else is a CourseError
// that names the cause. It reads a frame at a time and never seeks, so the file may be a pipe.
class Y4mReader {
 public:
  explicit Y4mReader(const std::filesystem::path& path);

  const VideoFormat& format() const { return format_; }

  // Nothing at the end of the file.
  std::optional<Picture> next();

 private:
  [[noreturn]] void refuse(const std::string& cause) const;
  [[noreturn]] void refuse_with_cure() const;
  std::optional<std::string> rest_of_line();
  void read_field(std::string_view field);
  int number_in(std::string_view digits, std::string_view field) const;
  Ratio ratio_in(std::string_view field) const;
  void check_size();
  // Notes a reason to refuse the file, so that one command can mend them all.
  void object(const std::string& cause, const std::string& filter = "");

  std::string name_;
  std::ifstream file_;
  VideoFormat format_{.frame_rate = {25, 1}};  // the rate that FFmpeg assumes too
  std::vector<std::string> objections_;
  std::vector<std::string> filters_;  // of FFmpeg
  std::size_t frames_read_ = 0;
};

}  // namespace kernelcraft::video
