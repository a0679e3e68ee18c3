#include "learner/workspace/lesson.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace kernelcraft {

LessonSection lesson_section(const Exercise& exercise) {
  const std::string link = "](" + exercise.id + "/README.md)";
  for (const fs::directory_entry& entry : fs::directory_iterator(exercise.folder.parent_path())) {
    const fs::path& page = entry.path();
    if (page.extension() != ".md") continue;
    const std::string text = normalize_text(read_file(page));
    LessonSection section{page};
    int number = 0;
    for (const std::string_view line : split_lines(text)) {
      ++number;
      if (line.starts_with("## ")) section = {page, number, std::string(trim(line.substr(3)))};
      if (line.starts_with("**Now do ") && contains(line.substr(0, line.find("**", 2)), link))
        return section;
    }
  }
  return {exercise.lesson()};
}

}  // namespace kernelcraft
