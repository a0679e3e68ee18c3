#pragma once

// A grading folder, filled through the command line. Answers that are the same share their verdict,
// so a few are judged once, and every folder starts with those verdicts.

#include <map>

#include <fmt/format.h>

#include "archives.hpp"
#include "classroom/roster/table.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"

namespace kernelcraft::folder_test {

inline std::string solution_of(const std::string& id) {
  return read_file(solutions_of(kSourceDir, find_exercise(kSourceDir, id)).front());
}

inline std::string starter_of(const std::string& id) {
  return read_file(find_exercise(kSourceDir, id).starter());
}

// They earn 10 of 10, 15 of 15, and for transpose 0, 0 and 7.5.
inline const std::string kAdd = solution_of("vector-add");
inline const std::string kTranspose = solution_of("transpose");
inline const std::string kStarter = starter_of("transpose");
inline const std::string kDisguisedStarter =
    "constexpr int kPad = 1;\n" + replace_all(kStarter, "first_", "top_");
inline const std::string kNearMiss =
    replace_all(kTranspose, "if (rows == 0 || cols == 0) return;", "");
inline const std::string kAddWithHeader = "#include \"check.cuh\"\n" + kAdd;
inline const std::string kHeader = "#define CHECK(x) (x)\n";

inline const std::string kBothExercises =
    "[[exercise]]\nid = 'vector-add'\n[[exercise]]\nid = 'transpose'\n";

using Words = std::vector<std::string>;
using Cells = std::map<std::string, std::string>;

// The cells under one heading, by those under another.
inline Cells column_of(const fs::path& table, const std::string& by, const std::string& wanted) {
  if (!fs::exists(table)) return {};
  const std::vector<returns::Row> rows = returns::parse_table("sep=,\n" + read_file(table), table);
  const auto cell = [&](const returns::Row& row, const std::string& heading) {
    const Words& headings = rows.at(0).cells;
    return row.cells.at(std::ranges::find(headings, heading) - headings.begin());
  };
  Cells cells;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (!cell(rows[i], by).empty()) cells[cell(rows[i], by)] = cell(rows[i], wanted);
  }
  return cells;
}

class Folder {
 public:
  Folder() : Folder(kBothExercises) {}

  // The assignment's file without its first lines.
  explicit Folder(const std::string& assignment, const std::string& title = "Homework 1") {
    set_assignment(assignment, title);
    fs::create_directories(out());
    fs::copy(judged(), out() / "answers", fs::copy_options::recursive);
  }

  fs::path out() const { return folder_.path() / "out"; }

  void set_assignment(const std::string& text, const std::string& title = "Homework 1") const {
    file("hw.toml",
         fmt::format("schema = 1\ntitle = '{}'\nwithout_gpu = 'efficiency'\n{}", title, text));
  }

  std::string file(const std::string& name, const std::string& text) const {
    write_file(folder_.path() / name, text);
    return folder_.path() / name;
  }
  Words roster(const std::string& text) const { return {"--roster", file("roster.csv", text)}; }
  Words adjustments(const std::string& text) const {
    return {"--adjustments", file("adjustments.toml", "schema = 1\n" + text)};
  }

  Command grading(const std::vector<Member>& download,
                  const std::vector<Words>& options = {}) const {
    Command command{.arguments = {kBuildDir / "kernelcraft-teach", "grade",
                                  file("download.zip", archive_of(download)), "--assignment",
                                  folder_.path() / "hw.toml", "--out", out(), "--backend", "sim",
                                  "--platform-isolates"}};
    for (const Words& words : options)
      command.arguments.insert(command.arguments.end(), words.begin(), words.end());
    return command;
  }

  std::string grade(const std::vector<Member>& download, const std::vector<Words>& options = {},
                    int status = 0) const {
    const Exit exit = run(grading(download, options));
    INFO(exit.output);
    REQUIRE(exit.code == status);
    return exit.output;
  }

  std::string text_of(const std::string& name) const { return read_file(out() / name); }
  Cells grades(const std::string& wanted, const std::string& by = "student") const {
    return column_of(out() / "grades.csv", by, wanted);
  }
  Cells canvas(const std::string& heading = "Homework 1 (55)") const {
    return column_of(out() / "canvas-import.csv", "ID", heading);
  }
  Cells moodle() const { return column_of(out() / "moodle-import.csv", "Full name", "Grade"); }
  std::string feedback_for(const std::string& name) const {
    return text_of("students/" + grades("key").at(name) + "/feedback.html");
  }

 private:
  struct Empty {};
  explicit Folder(Empty) {
    build_targets(Course::in(kBuildDir), {"kernelcraft-teach"});
    set_assignment(kBothExercises);
    grade({{"a/vector-add.cu", kAdd},
           {"a/transpose.cu", kTranspose},
           {"b/transpose.cu", kDisguisedStarter},
           {"c/transpose.cu", kNearMiss},
           {"c/vector-add.cu", kAddWithHeader},
           {"c/check.cuh", kHeader}});
  }

  static fs::path judged() {
    static const Folder kFirst{Empty{}};
    return kFirst.out() / "answers";
  }

  TempDir folder_;
};

}  // namespace kernelcraft::folder_test
