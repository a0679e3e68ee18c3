#include "learner/workspace/stored_file.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace kernelcraft {

void StoredFile::read(const std::function<void(const Json&)>& take,
                      const std::function<void(const std::string&)>& warn) const {
  if (!fs::exists(path)) return;
  const std::string text = read_file(path);
  try {
    const auto document = parse_stored_json(text);
    if (document.at("schema").get<int>() > schema) {
      throw CourseError(fmt::format(
          "{} was written by a later Kernelcraft. Update the course. The file is unchanged.",
          path.string()));
    }
    take(document);
  } catch (const CourseError&) {
    throw;
  } catch (const std::exception& error) {
    const fs::path kept = write_numbered_file(backups, path.stem().string(), ".json", text);
    fs::remove(path);
    warn(fmt::format("{} is damaged: {}\nIt is kept as {}. {}", path.string(),
                     without_error_code(error.what()), kept.string(), consolation));
  }
}

}  // namespace kernelcraft
