#include "judge/course.hpp"

#include <cstdlib>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace kernelcraft {

Course Course::in(const fs::path& build_dir) {
  const Json description = parse_json(read_file(build_dir / "course.json"));
  const auto text = [&](const char* key) { return description.at(key).get<std::string>(); };
  const auto list = [&](const char* key) {
    const std::string joined = text(key);
    const std::vector<std::string_view> lines = split_lines(joined);
    return std::vector<std::string>(lines.begin(), lines.end());
  };
  std::vector<int> architectures;
  for (const std::string& each : list("architectures")) architectures.push_back(std::stoi(each));
  return {.root = text("root"),
          .build_dir = build_dir,
          .version = text("version"),
          .meson = text("meson"),
          .ninja = text("ninja"),
          .nvcc = text("nvcc"),
          .cuda_version = text("cuda_version"),
          .nvcc_flags = list("nvcc_flags"),
          .architectures = architectures,
          .werror_flags = list("werror_flags"),
          .cuda_bin_dir = text("cuda_bin_dir"),
          .cuda_include_dir = text("cuda_include_dir"),
          .cuda_library_dir = text("cuda_library_dir"),
          .vendor_prefix = text("vendor_prefix"),
          .codec_include_dir = text("codec_include_dir")};
}

Course Course::of_this_program() { return in(fs::read_symlink("/proc/self/exe").parent_path()); }

Course Course::from_capability(Capability needed) const {
  Course narrowed = *this;
  std::erase_if(narrowed.architectures,
                [&](int each) { return shortfall(each, needed).has_value(); });
  if (narrowed.architectures.empty()) narrowed.architectures = {needed.number};
  narrowed.is_architecture_specific = needed.is_exact;
  return narrowed;
}

std::map<std::string, std::string> Course::runtime_environment() const {
  std::vector<std::string> folders{cuda_library_dir, vendor_prefix / "lib"};
  const char* inherited = std::getenv("LD_LIBRARY_PATH");
  if (inherited != nullptr && *inherited != '\0') folders.emplace_back(inherited);
  return {{"LD_LIBRARY_PATH", join(folders, ":")}};
}

std::string shown(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? whole : relative;
}

}  // namespace kernelcraft
