#include "classroom/export/returns.hpp"

#include <set>

#include "base/markup.hpp"
#include "classroom/export/class_page.hpp"
#include "classroom/export/feedback_page.hpp"
#include "classroom/export/imports.hpp"
#include "classroom/export/junit.hpp"
#include "classroom/export/platform_json.hpp"
#include "classroom/export/spreadsheets.hpp"
#include "classroom/export/summary.hpp"
#include "classroom/export/wording.hpp"
#include "classroom/stored_json.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

using namespace returns;

struct StudentFile {
  const char* name;
  std::string (*render)(const Assignment&, const Grade&);
};
constexpr StudentFile kStudentFiles[] = {{"feedback.html", feedback_html},
                                         {"gradescope.json", gradescope_json},
                                         {"prairielearn.json", prairielearn_json},
                                         {"junit.xml", student_junit}};

// An earlier run may have had students that this one has not. Files of the user's own stay.
void remove_other_students(const fs::path& students, const std::set<fs::path>& kept) {
  std::error_code ignored;
  for (const auto& folder : fs::directory_iterator(students, ignored)) {
    if (kept.contains(folder.path()) || folder.is_symlink()) continue;
    if (!folder.is_directory()) continue;
    for (const StudentFile& file : kStudentFiles) fs::remove(folder.path() / file.name, ignored);
    fs::remove(folder.path(), ignored);
  }
}

void write_student_files(const Gradebook& gradebook, const fs::path& students) {
  std::set<fs::path> folders;
  for (const Grade& grade : gradebook.grades) {
    const fs::path folder = students / grade.student.key;
    folders.insert(folder);
    for (const StudentFile& file : kStudentFiles) {
      update_file(folder / file.name, file.render(gradebook.assignment, grade));
    }
  }
  remove_other_students(students, folders);
}

// Copies of the answers that count, under names that a person can find.
void write_results(const Gradebook& gradebook, const fs::path& results) {
  for (const Grade& grade : gradebook.grades) {
    for (const Mark& mark : grade.marks) {
      if (mark.answer.empty()) continue;
      const fs::path folder = results / grade.student.key;
      const fs::path verdict = mark.exercise + ".json";
      OwnFiles files = own_files_beside(mark.answer);
      files[mark.answer.filename()] = read_file(mark.answer);
      if (mark.result) files[verdict] = read_file(mark.answer.parent_path() / verdict);
      if (!mark.result) fs::remove(folder / verdict);
      // Two answers of one student may disagree on whether a name is a file's or a folder's.
      try {
        for (const auto& [path, text] : files) update_file(folder / path, text);
      } catch (const CourseError&) {
        update_file(folder / mark.answer.filename(), files[mark.answer.filename()]);
      }
    }
  }
}

std::optional<std::string> not_imported(const Gradebook& gradebook) {
  std::string text;
  for (const auto& [grade, reason] : left_out(gradebook))
    text += clean(fmt::format("{} {}\n", name_with_id(grade->student), reason));
  if (text.empty()) return std::nullopt;
  return "These students are in no import file.\n\n" + text;
}

}  // namespace

Returned write_returns(Gradebook& gradebook, const ReturnInputs& inputs,
                       const ReturnOptions& options) {
  const std::optional<ClassStandings> before = load_standings(options.out);
  const Imports imports(gradebook, inputs.roster, inputs.column,
                        before ? before->exported : std::map<std::string, Exported>());
  const ClassStandings now = standings_of(gradebook, imports.exported());
  // First, so that no import exists whose grades a later run would take for somebody else's.
  store_standings(options.out, now);

  std::vector<fs::path> written;
  // A file that has nothing to say is removed, or an old import could be taken for a new one.
  const auto offer = [&](const char* name, const std::optional<std::string>& content) {
    const fs::path path = options.out / name;
    if (content) {
      write_file(path, *content);
      written.push_back(path);
    } else {
      fs::remove(path);
    }
  };

  offer("grades.csv", grades_csv(gradebook));
  offer("canvas-import.csv", imports.for_canvas());
  offer("moodle-import.csv", imports.for_moodle());
  offer("not-imported.txt", not_imported(gradebook));
  offer("class.html", class_html(gradebook, options.anonymous));
  offer("leaderboard.html", leaderboard_html(gradebook, options.anonymous));
  write_file(options.out / "junit.xml", class_junit(gradebook));
  write_file(options.out / "summary.md", summary_markdown(gradebook));
  write_student_files(gradebook, options.out / "students");
  written.push_back(options.out / "students");
  write_results(gradebook, options.out / "results");
  return {written, before ? changes_between(*before, now) : std::vector<std::string>()};
}

}  // namespace kernelcraft
