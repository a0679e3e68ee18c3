// Files as they really arrive, and whose answer each is taken for.

#include "classroom/intake/intake.hpp"

#include <map>

#include <nlohmann/json.hpp>

#include "archives.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/intake/submission_store.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"

namespace kernelcraft {
namespace {

const std::string kTranspose = "// mine\nvoid transpose(const float*) {}\n";
const std::string kOther = "// another\nvoid transpose(const float*) {}\n";
const std::string kReduce = "// mine\nvoid reduce_sum(const float*) {}\n";

using Intake = std::vector<HandIn>;

struct Inbox {
  TempDir folder;

  Intake take(const std::vector<Member>& files, const std::string& source = "",
              bool is_one = false) const {
    static const AnswerFinder kFinder(all_exercises(kSourceDir));
    static const Assignment kAssignment = assignment_of(kSourceDir, {"transpose", "reduce"});
    const fs::path in = folder.path() / "in";
    const fs::path out = folder.path() / "out";
    for (const Member& file : files) write_file(in / file.name, file.content);
    const TempDir staging;
    store_submissions(out, in,
                      take_in(kFinder, kAssignment, in / source, is_one, staging.path(), out).all);
    return attempts_in(out, kFinder, kAssignment);
  }
};

// "alice: transpose reduce, bob: transpose"
std::string who_answered(const Intake& intake) {
  std::vector<std::string> lines;
  for (const HandIn& attempt : intake) {
    std::string& line = lines.emplace_back(attempt.sender.name + ":");
    for (const Mark& mark : attempt.marks) {
      if (mark.state == Mark::State::rerun) line += " " + mark.exercise;
    }
    if (!attempt.refusals.empty()) line += " refused";
    if (!attempt.unread.empty()) line += " unread";
  }
  return join(lines, ", ");
}

const Mark& first_mark(const Intake& intake) { return intake.at(0).marks.at(0); }

std::string as_utf16(const std::string& text) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : text) bytes += {letter, '\0'};
  return bytes;
}

TEST_CASE("a digest never changes, because stored results and folders' names rest on it") {
  CHECK(digest("foobar") == "66c9939e5620468d");
  CHECK(digest("José \xFF") == "ed909f465c143986");
}

TEST_CASE("an answer is found whatever happened to its name or its encoding") {
  const std::vector<Member> arrivals{
      {"Transpose.CU", kTranspose},
      {"transpose-1.cu", kTranspose},
      {"transpose (2).cu", kTranspose},
      {"transpose.cu.txt", kTranspose},
      {"transpose - Copy.cu", kTranspose},
      {"транспонирование.cu", kTranspose},
      {"reduce.cu", kTranspose},
      {"hw 1/workspace/transpose.cu", replace_all(kTranspose, "\n", "\r\n")},
      {"transpose.cu", "\xEF\xBB\xBF" + kTranspose},
      {"transpose.cu", as_utf16(kTranspose)},
      {"work.ZIP",
       archive_of({{"__MACOSX/w/._transpose.cu", kOther}, {"w\\transpose.cu", kTranspose}})},
      {"work.zip", archive_of({{"w.tar.gz", archive_of({{"é/transpose.cu", kTranspose}}, true)}})}};
  for (const Member& arrival : arrivals) {
    CAPTURE(arrival.name);
    const Inbox inbox;
    const Intake intake =
        inbox.take({{"ann/" + arrival.name, arrival.content}, {"bo/reduce.cu", kReduce}});
    REQUIRE(first_mark(intake).state == Mark::State::rerun);
    CHECK(read_file(first_mark(intake).answer) == kTranspose);
    CHECK((first_mark(intake).for_review.empty() && intake[0].unread.empty()));
  }
}

TEST_CASE("one submission is told from a class") {
  const auto seen = [](const std::vector<Member>& files, const std::string& source = "") {
    return who_answered(Inbox().take(files, source));
  };
  CHECK(seen({{"ann/transpose.cu", kTranspose}}, "ann") == "ann: transpose");
  CHECK(seen({{"ann/transpose.cu", kTranspose}}) == "ann: transpose");
  CHECK(seen({{"ann.cu", kTranspose}}, "ann.cu") == "ann: transpose");
  CHECK(seen({{"ann.zip", archive_of({{"hw/transpose.cu", kTranspose}})}}, "ann.zip") ==
        "ann: transpose");
  CHECK(seen({{"ann/transpose/a.cu", kTranspose}, {"ann/reduce/a.cu", kReduce}}, "ann") ==
        "ann: transpose reduce");
  CHECK(seen({{"ann/transpose.cu", kTranspose}, {"bo/essay.pdf", "%PDF"}}) ==
        "ann: transpose, bo: unread");
  CHECK(seen({{"ann_transpose.cu", kTranspose}, {"ann_reduce.cu", kReduce}, {"bo.cu", kOther}}) ==
        "ann: transpose reduce, bo: transpose");
  CHECK(seen({{"ann.zip", archive_of({{"transpose.cu", kTranspose}})},
              {"bo.tar.gz", archive_of({{"reduce.cu", kReduce}}, true)}}) ==
        "ann: transpose, bo: reduce");
  CHECK(seen({{"all.zip",
               archive_of({{"hw/ann/transpose.cu", kTranspose}, {"hw/bo/transpose.cu", kOther}})}},
             "all.zip") == "ann: transpose, bo: transpose");
  CHECK(who_answered(Inbox().take({{"a/transpose.cu", kTranspose}, {"b/reduce.cu", kReduce}}, "",
                                  true)) == "in: transpose reduce");
}

TEST_CASE("a Canvas download is read as it comes") {
  const Inbox inbox;
  const Intake intake = inbox.take(
      {{"submissions.zip",
        archive_of({{"ann_11_900_transpose.cu", kOther},
                    {"ann_11_905_transpose-1.cu", kTranspose},
                    {"ann_LATE_12_901_work-2.tar.gz", archive_of({{"reduce.cu", kReduce}}, true)},
                    {"bo_13_link.html", "<a>"},
                    {"LATE_anon_x7Fq_77_reduce.cu", kReduce},
                    {"index.html", ""}})}},
      "submissions.zip");
  REQUIRE(intake.size() == 4);
  std::map<std::string, HandIn> by_id;
  for (const HandIn& attempt : intake) by_id.emplace(attempt.sender.canvas_id, attempt);
  CHECK(read_file(by_id.at("11").marks[0].answer) == kTranspose);
  CHECK_THAT(by_id.at("11").marks[0].note, says("uploaded later"));
  CHECK_FALSE(by_id.at("11").arrival.is_marked_late);
  CHECK(by_id.at("12").arrival.is_marked_late);
  CHECK(by_id.at("12").marks[1].state == Mark::State::rerun);
  CHECK(by_id.at("12").sender.key != by_id.at("11").sender.key);
  CHECK(by_id.at("13").unread == std::vector<std::string>{"link.html"});
  CHECK(by_id.at("").arrival.is_marked_late);
}

TEST_CASE("a notebook's cells are files, and its last word on each counts") {
  const auto notebook = [](const std::vector<std::string>& cells) {
    nlohmann::json json;
    for (const std::string& cell : cells)
      json["cells"].push_back({{"cell_type", "code"}, {"source", cell}});
    return json.dump();
  };
  const Inbox inbox;
  const Intake intake = inbox.take(
      {{"ann.ipynb", notebook({"%%writefile transpose.cu\n" + kOther, "!nvcc transpose.cu",
                               "%%writefile /content/w/../transpose.cu\n" + kOther,
                               "%%cuda\n__global__ void k() {}\n" + kReduce})},
       {"bo/hw.ipynb",
        notebook({"%%writefile transpose.cu\nno", "%%answer transpose\n// mine\n",
                  "%%writefile -a transpose.cu\nvoid transpose(const float*) {}\n"})},
       {"cy.ipynb", notebook({"print(1)"})},
       {"di.ipynb", "{\"cells\": ["},
       {"ed.ipynb", std::string(100'000, '[')}});
  CHECK(who_answered(intake) ==
        "ann: transpose reduce, bo: transpose, cy: unread, di: refused, ed: refused");
  CHECK(read_file(intake.at(1).marks[0].answer) == kTranspose);
}

TEST_CASE("an answer brings the headers that it includes, and no others") {
  const std::string answer = "#include \"inc/a.cuh\"\n#include \"../up.h\"\n" + kTranspose;
  const Inbox inbox;
  const fs::path kept = first_mark(inbox.take({{"ann/hw/transpose.cu", answer},
                                               {"ann/hw/inc/a.cuh", " # include \"b.h\"\n"},
                                               {"ann/hw/inc/b.h", "#include \"a.cuh\"\n"},
                                               {"ann/hw/unused.h", ""},
                                               {"ann/up.h", ""}}))
                            .answer;
  CHECK(own_files_beside(kept) == own_files_beside(inbox.folder.path() / "in/ann/hw/transpose.cu"));
  CHECK(own_files_beside(kept).size() == 2);

  const Inbox canvas;
  const fs::path renamed = first_mark(canvas.take({{"ann_11_900_transpose.cu", answer},
                                                   {"ann_11_901_a.cuh", "old"},
                                                   {"ann_11_902_a-1.cuh", "new"}}))
                               .answer;
  CHECK(read_file(renamed.parent_path() / "inc/a.cuh") == "new");
}

TEST_CASE("a rar archive is read") {
  const std::string rar = read_file(kSourceDir / "tests/classroom/samples/stored.rar");
  CHECK(who_answered(
            Inbox().take({{"ann.rar", rar}, {"bo.rar", rar.substr(0, 8) + std::string(40, 0)}})) ==
        "ann: transpose, bo: refused");
}

TEST_CASE("a submission that is renamed is not kept under its old name too") {
  const Inbox inbox;
  inbox.take({{"who/transpose.cu", kTranspose}, {"bo/transpose.cu", kOther}});
  fs::rename(inbox.folder.path() / "in/who", inbox.folder.path() / "in/ann");
  CHECK(who_answered(inbox.take({})) == "ann: transpose, bo: transpose");
  fs::remove_all(inbox.folder.path() / "in/bo");
  CHECK(who_answered(inbox.take({})) == "ann: transpose, bo: transpose");
}

TEST_CASE("a Moodle download is read with folders or without") {
  const Intake intake = Inbox().take(
      {{"m.zip", archive_of({{"Ann Ångström_41_assignsubmission_file/transpose.cu", kTranspose},
                             {"Bo_42_assignsubmission_file_/x/reduce.cu", kReduce},
                             {"Cy_43_assignsubmission_file_transpose.cu", kOther}})}},
      "m.zip");
  CHECK(who_answered(intake) == "Ann Ångström: transpose, Bo: reduce, Cy: transpose");
  CHECK(intake.at(0).sender.moodle_id == "41");
}

TEST_CASE("of two files, the choice is explained, and a close one is flagged") {
  const std::string starter =
      read_file(kSourceDir / "chapters/02-memory-model/transpose/starter.cu");
  const auto choice = [](const std::vector<Member>& files) {
    return first_mark(Inbox().take(files, "", true));
  };
  const Mark edited = choice({{"transpose.cu", starter}, {"final.cu", kTranspose}});
  CHECK(edited.submitted_as == "final.cu");
  CHECK_THAT(edited.note, says("not the unchanged starter"));
  CHECK(edited.for_review.empty());

  const Mark later = choice({{"transpose.cu", kOther}, {"transpose (2).cu", kTranspose}});
  CHECK(later.submitted_as == "transpose (2).cu");
  CHECK(later.for_review.size() == 1);

  CHECK(choice({{"a/transpose.cu", kOther}, {"b/transpose.cu", kOther}}).note.empty());
  CHECK(choice({{"solutions/02-memory-model/transpose.cu", kOther}}).state == Mark::State::missing);
  CHECK(
      choice({{"workspace/backups/transpose.9.cu", kOther}, {"workspace/transpose.cu", kTranspose}})
          .submitted_as == "workspace/transpose.cu");
}

TEST_CASE("a bad archive is refused, and costs only its own student") {
  std::string nested = archive_of({{"transpose.cu", kTranspose}});
  for (int depth = 0; depth < 3; ++depth) nested = archive_of({{"in.zip", nested}});
  std::vector<Member> many(10'001);
  for (std::size_t i = 0; i < many.size(); ++i) many[i].name = std::to_string(i);
  const std::vector<std::pair<std::string, const char*>> archives{
      {archive_of({{"transpose.cu", kTranspose}, {"../escaped.cu", kOther}}), "leads out of it"},
      {archive_of({{"/escaped.cu", kOther}}, true), "leads out of it"},
      {archive_of({{"transpose.cu", "", "../bo/transpose.cu"}}, true), "has a link"},
      {archive_of({{"big.bin", std::string(257 << 20, '\0')}}), "over 256 MiB"},
      {archive_of(many, true), "over 10000 files"},
      {nested, "nested over 3 deep"},
      {archive_of({{"transpose.cu", kTranspose}}, true).substr(0, 40), "cannot be read"},
      {"not an archive", "cannot be read"}};
  for (const auto& [bytes, reason] : archives) {
    CAPTURE(reason);
    const Intake intake = Inbox().take({{"ann.zip", bytes}, {"bo/transpose.cu", kOther}});
    REQUIRE(who_answered(intake) == "ann: refused, bo: transpose");
    CHECK_THAT(intake[0].refusals.at(0), says(reason));
  }
  CHECK_THAT(error_of([] { Inbox().take({{"all.zip", "not an archive"}}, "all.zip"); }),
             says("all.zip cannot be read"));
}

TEST_CASE("a link in a folder is not followed") {
  const Inbox inbox;
  fs::create_directories(inbox.folder.path() / "in/ann");
  fs::create_symlink("../bo/transpose.cu", inbox.folder.path() / "in/ann/transpose.cu");
  CHECK(who_answered(inbox.take({{"bo/transpose.cu", kOther}})) == "ann: refused, bo: transpose");
}

}  // namespace
}  // namespace kernelcraft
