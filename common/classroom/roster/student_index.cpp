#include "classroom/roster/student_index.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernelcraft::returns {

StudentIndex::StudentIndex(std::vector<Student> students) : students_(std::move(students)) {
  for (std::size_t i = 0; i < students_.size(); ++i) {
    const Student& student = students_[i];
    add_name(student.name, i);
    for (const auto& labels : {student.labels, student.aliases,
                               std::vector{student.key, student.canvas_id, student.moodle_id}}) {
      for (const std::string& label : labels) {
        if (!label.empty()) add_label(label, i);
      }
    }
  }
}

std::size_t StudentIndex::only(const std::string& who, const std::filesystem::path& file) const {
  const std::set<std::size_t> found = find_loosely(who);
  if (found.size() == 1) return *found.begin();

  std::vector<std::string> names;
  std::string problem = "is not in the class.";
  if (!found.empty()) {
    for (const std::size_t i : found)
      names.push_back(students_[i].id.empty() ? students_[i].key : students_[i].id);
    problem =
        fmt::format("fits {} students. Use one of these: {}.", found.size(), join(names, ", "));
  } else if (!students_.empty() && who.find_first_of("0123456789@") == std::string::npos) {
    // Ids that are nearly the same belong to different people, so only names get a suggestion.
    for (const Student& student : students_) names.push_back(student.name);
    problem += fmt::format(" Did you mean \"{}\"?", nearest(who, names));
  }
  throw CourseError(printable(fmt::format("{}: \"{}\" {}", file.string(), who, problem)));
}

}  // namespace kernelcraft::returns
