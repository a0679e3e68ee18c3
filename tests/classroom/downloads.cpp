// Downloads of each platform, from the command line to the import.

#include <nlohmann/json.hpp>

#include "grading_folder.hpp"

namespace kernelcraft::folder_test {
namespace {

const std::string kGradebook =
    "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (55),Homework 2: Tiles (56)\n"
    "    Points Possible,,,,,25.00,100.00\n"
    "\"Ames, Ann\",101,0071,aames1,S1,,\n"
    "\"Berg, Bo\",102,0072,bberg2,S1,,\n"
    "\"Cole, Cy\",103,0073,ccole3,S2,,\n"
    "\"Dunn, Di\",104,0074,ddunn4,S2,,\n";

const std::vector<Member> kOnTime{{"amesann_101_901_vector-add.cu", kAdd},
                                  {"amesann_101_902_transpose.cu", kTranspose},
                                  {"bergbo_102_903_transpose.cu", kNearMiss}};
const std::vector<Member> kLate{{"colecy_LATE_103_904_transpose.cu", kTranspose}};

std::string worksheet(const std::vector<Words>& rows) {
  std::string text =
      "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (submission),Last "
      "modified (grade)\n";
  for (const Words& row : rows) {
    text += fmt::format("Participant {},{},{},{},,25.00,{},-\n", row[0], row[1], row[2], row[3],
                        row[2].starts_with("No") ? "-" : "Monday");
  }
  return text;
}

TEST_CASE("with the model of a GPU, a slow answer that the counts would pass loses points") {
  const Folder folder(
      fmt::format("gpu_model = '{}'\n[[exercise]]\nid = 'vector-add'\n",
                  (kSourceDir / "tests/harness/estimates/made-up-gpu.json").string()));
  const std::string idle =
      replace_all(kAdd, "if (i < n) out[i] =",
                  "double idle = i; for (int k = 0; k < 80; ++k) idle = 1 / (idle + 1);"
                  "if (i < n && idle != 7) out[i] =");
  REQUIRE(idle != kAdd);
  folder.grade({{"fast/vector-add.cu", kAdd}, {"slow/vector-add.cu", idle}});
  CHECK(folder.grades("score").at("fast") == "10");
  CHECK(std::stod(folder.grades("score").at("slow")) < 6);
  CHECK_THAT(folder.feedback_for("slow"), says("on the Made-up GPU is estimated as"));
}

TEST_CASE_METHOD(Folder,
                 "a late batch adds to the class, under the roster and adjustments from before") {
  grade(kOnTime,
        {roster(kGradebook),
         adjustments("late_percent_per_day = 10\nstudent = [{who = 'Bo Berg', score = 20}]")});
  CHECK(canvas() == Cells{{"101", "25"}, {"102", "20"}, {"103", "0"}, {"104", "0"}});
  const std::string feedback = feedback_for("Ames, Ann");

  CHECK_THAT(
      grade(kLate),
      says("Changed since the last run:\n  Cole, Cy (0073): 0 (missing) -> 12.5\n1 student"));
  CHECK(canvas() == Cells{{"101", "25"}, {"102", "20"}, {"103", "12.5"}, {"104", "0"}});
  CHECK(feedback_for("Ames, Ann") == feedback);
  CHECK(grades("days_late").at("Cole, Cy") == "1");
  CHECK(grades("section", "id").at("0073") == "S2");
  CHECK(text_of("results/" + grades("key").at("Cole, Cy") + "/transpose.cu") == kTranspose);
}

TEST_CASE_METHOD(Folder, "a late batch alone gives nobody a zero") {
  CHECK_THAT(grade(kLate, {roster(kGradebook)}), says("Ames, Ann (0071) is held back"));
  CHECK(canvas() == Cells{{"103", "15"}});
  CHECK_THAT(feedback_for("Cole, Cy"), says("Late by 1 day."));
}

TEST_CASE_METHOD(Folder, "a grade in the roster is left alone, unless it is one that we wrote") {
  grade(kOnTime, {roster(kGradebook)});
  std::string later = replace_all(kGradebook, "ccole3,S2,", "ccole3,S2,0.00");
  later = replace_all(replace_all(later, "bberg2,S1,", "bberg2,S1,23.00"), "ddunn4,S2,",
                      "ddunn4,S2,EX");
  CHECK_THAT(grade(kLate, {roster(later)}),
             says("Berg, Bo (0072) has 23.00 in the roster") && says("Dunn, Di (0074) has EX"));
  CHECK(canvas() == Cells{{"101", "25"}, {"103", "15"}});
  CHECK(grades("status").at("Dunn, Di") == "excused");

  // Another maximum would change what Bo's 23 is worth.
  CHECK_THAT(grade(kLate, {roster(replace_all(later, "25.00", "50.00"))}),
             says("scaled to its maximum"));
  CHECK(canvas() == Cells{{"101", "50"}, {"103", "30"}});
}

TEST_CASE_METHOD(Folder, "a title that fits no column, or another maximum, gets a message") {
  set_assignment(kBothExercises, "Homework 2");
  CHECK_THAT(grade(kOnTime, {roster(kGradebook)}),
             says("No column") && says("\"Homework 2: Tiles (56)\""));
  CHECK_THAT(grade(kOnTime, {{"--column", "Homework 2: Tiles"}}),
             says("out of 100 in Canvas, and the assignment out of 25"));
  CHECK(canvas("Homework 2: Tiles (56)").at("101") == "25");

  set_assignment(kBothExercises, "Homework Two");
  CHECK_THAT(grade(kOnTime), says("submissions to \"Homework 2\", which now count"));
  set_assignment("[[exercise]]\nid = 'transpose'", "Homework 3");
  CHECK_THAT(grade(kOnTime, {}, 2), says("a folder of its own"));
}

TEST_CASE_METHOD(Folder, "notebooks and headers are graded, and what cannot be read is held back") {
  const nlohmann::json cell{{"cell_type", "code"},
                            {"source", {"%%writefile transpose.cu\n", kTranspose}}};
  grade({{"amesann_101_901_hw.ipynb", nlohmann::json{{"cells", {cell}}}.dump()},
         {"bergbo_102_902_hw.zip",
          archive_of({{"vector-add.cu", kAddWithHeader}, {"check.cuh", kHeader}})},
         {"colecy_103_903_hw.rar", "Rar!"},
         {"dunndi_104_904_vector-add.cu", kAdd},
         {"dunndi_104_905_transpose.pdf", "%PDF"}},
        {roster(kGradebook)});
  CHECK(canvas() == Cells{{"101", "15"}, {"102", "10"}});
  const std::string page = text_of("class.html");
  CHECK_THAT(page.substr(0, page.find("Scores")),
             says("Cole, Cy") && says("may be in transpose.pdf"));

  grade(kOnTime, {adjustments("student = [{who = '74', exercises = {transpose = 0}}, {who = "
                              "'ccole3', excused = true}]")});
  CHECK(canvas().at("104") == "10");
  CHECK(canvas().at("103") == "EX");
}

TEST_CASE("an answer in a place where none is expected is never a zero") {
  const auto notebook = [](const std::string& source) {
    return nlohmann::json{{"cells", {{{"cell_type", "code"}, {"source", source}}}}}.dump();
  };
  const std::string attempt = "Homework 1_aames1_attempt_2027-02-01-21-10-05";
  const std::vector<Member> places{
      {"aames1/transpose.cuh", kTranspose},
      {"aames1/README.md", "```\n" + kTranspose + "```\n"},
      {"aames1/hw.json", notebook(kTranspose)},
      {"aames1/.transpose.cu.icloud", "bplist00"},
      {"aames1/hw.ipynb", notebook("%%bash\ncat > t.cu <<EOF\n" + kTranspose + "EOF")},
      {attempt + ".txt", "Submission Field:\n" + kTranspose}};
  for (const Member& place : places) {
    CAPTURE(place.name);
    const Folder folder;
    const std::string other = place.name.starts_with("aames1")
                                  ? "bberg2/"
                                  : replace_all(attempt, "aames1", "bberg2") + "_";
    folder.grade({place,
                  {other + "vector-add.cu", kAddWithHeader},
                  {other + "check.cuh", kHeader},
                  {other + "README.md", "No transpose this week."}},
                 {folder.roster(kGradebook)});
    CHECK(folder.grades("status").at("Ames, Ann") == "held");
    if (other == "bberg2/") CHECK(folder.canvas().at("102") == "10");
  }
  const Folder folder;
  folder.grade({{"amesann_101_901_hw.ipynb",
                 notebook("#@title Mine\n\n%%writefile transpose.cu\n" + kTranspose)}},
               {folder.roster(kGradebook)});
  CHECK(folder.canvas().at("101") == "15");
}

TEST_CASE_METHOD(Folder,
                 "the starter earns nothing, a near miss something, and the page says how") {
  grade({{"amesann_101_901_transpose.cu", kStarter},
         {"bergbo_102_902_transpose.cu", kDisguisedStarter},
         {"colecy_103_903_transpose.cu", kNearMiss}},
        {roster(kGradebook)});
  CHECK(canvas() == Cells{{"101", "0"}, {"102", "0"}, {"103", "7.5"}, {"104", "0"}});
  CHECK_THAT(feedback_for("Berg, Bo"), says("no better than the supplied code"));
  CHECK_THAT(feedback_for("Cole, Cy"), says("passes 5 of the 6 checks"));
}

TEST_CASE_METHOD(Folder, "the later of two files counts, and the same file twice is flagged") {
  grade({{"amesann_101_901_transpose.cu", kNearMiss},
         {"amesann_101_902_transpose_final.cu", kTranspose},
         {"bergbo_102_903_transpose.cu", kTranspose}},
        {roster(kGradebook)});
  CHECK(canvas().at("101") == "15");
  CHECK_THAT(text_of("class.html"), says("because it was uploaded later") &&
                                        says("The file is the same as that of Berg, Bo (0072)") &&
                                        says("class=\"pair\"") && says("transpose_kernel"));
}

TEST_CASE_METHOD(Folder, "the latest attempt counts, or by a rule the best after its penalty") {
  grade({{"amesann_101_901_vector-add.cu", kAdd},
         {"amesann_101_902_transpose.cu", kTranspose},
         {"bergbo_102_903_transpose.cu", kNearMiss}},
        {roster(kGradebook)});
  const std::vector<Member> again{{"amesann_LATE_101_911_transpose.cu", kNearMiss},
                                  {"bergbo_LATE_102_912_transpose.cu", kTranspose}};
  grade(again, {adjustments("late_percent_per_day = 10")});
  CHECK(canvas() == Cells{{"101", "15"}, {"102", "12.5"}, {"103", "0"}, {"104", "0"}});
  CHECK_THAT(feedback_for("Ames, Ann"),
             says("Attempt 1: vector-add 10 of 10 (counts); transpose 15 of 15."));
  grade(again, {adjustments("late_percent_per_day = 10\nresubmissions = 'best'")});
  CHECK(canvas() == Cells{{"101", "25"}, {"102", "12.5"}, {"103", "0"}, {"104", "0"}});
  grade(again, {adjustments("late_percent_per_day = 40\nresubmissions = 'best'")});
  CHECK(canvas().at("102") == "7.5");
}

TEST_CASE_METHOD(Folder, "a Canvas team's other members are held back until they are named") {
  const std::vector<Member> teams{{"teama_101_901_vector-add.cu", kAdd},
                                  {"teamb_103_902_transpose.cu", kTranspose}};
  grade(teams, {roster(kGradebook)});
  CHECK(canvas() == Cells{{"101", "10"}, {"103", "15"}});
  grade(teams, {adjustments("team = [{name = 'Team A', members = ['Ann Ames', '102']}, {name = "
                            "'Other', members = ['ccole3']}]")});
  CHECK(canvas() == Cells{{"101", "10"}, {"102", "10"}, {"103", "15"}, {"104", "0"}});
  CHECK_THAT(text_of("class.html"), !says("the same as that of"));
}

TEST_CASE_METHOD(Folder, "work under one member's name holds back the team-mates on a list") {
  grade({{"Ann Ames/transpose.cu", kTranspose}, {"Team 2/vector-add.cu", kAdd}},
        {roster("Name,Team\nAnn Ames,Team 1\nBo Berg,Team 1\nCy Cole,Team 2\nDi Dunn,Team 3\n")});
  CHECK(grades("score") ==
        Cells{{"Ann Ames", "15"}, {"Bo Berg", ""}, {"Cy Cole", "10"}, {"Di Dunn", "0"}});
}

TEST_CASE_METHOD(Folder, "a Moodle team's number is no participant's") {
  grade({{"Team A_7_assignsubmission_file/vector-add.cu", kAdd},
         {"Team B_8_assignsubmission_file/transpose.cu", kTranspose}},
        {roster(worksheet({{"5", "Ann Ames", "Submitted for grading", "Team A"},
                           {"6", "Bo Berg", "Submitted for grading", "Team A"},
                           {"7", "Cy Cole", "No submission", "Team C"},
                           {"9", "Di Dunn", "Submitted for grading", "Team B"},
                           {"4", "Ed Ebert", "Submitted for grading", "Team D"}}))});
  CHECK(moodle() ==
        Cells{{"Ann Ames", "10"}, {"Bo Berg", "10"}, {"Cy Cole", "0"}, {"Di Dunn", "15"}});
}

TEST_CASE_METHOD(Folder, "Moodle's lateness is the worksheet's, and is not guessed") {
  const auto from = [](const std::string& who) {
    return Member{who + "_assignsubmission_file/transpose.cu", kTranspose};
  };
  grade({from("Ann Ames_5"), from("Bo Berg_6"), from("Cy Cole_7")},
        {roster(
             worksheet({{"5", "Ann Ames", "Submitted for grading - 2 days 2 hours late", ""},
                        {"6", "Bo Berg", "Submitted for grading - Graded", ""},
                        {"7", "Cy Cole", "Abgegeben - 2 Tage zu spät", ""},
                        {"8", "Di Dunn", "No submission - Assignment is overdue by: 3 days", ""}})),
         adjustments("late_percent_per_day = 10")});
  CHECK(moodle() == Cells{{"Ann Ames", "7.5"}, {"Bo Berg", "15"}, {"Di Dunn", "0"}});
  CHECK_THAT(grade({from("Di Dunn_8")}), says("Di Dunn is held back. Nothing says how late"));

  // Bo has sent something else since, and an editor has changed the dashes.
  grade({from("Bo Berg_6"), from("Di Dunn_8")},
        {roster(worksheet({{"6", "Bo Berg", "Submitted for grading - 5 days late", ""},
                           {"8", "Di Dunn", "Submitted for grading – 4 days late", ""}}))});
  CHECK(moodle() == Cells{{"Bo Berg", "15"}, {"Di Dunn", "5"}});
  CHECK_THAT(text_of("class.html"), says("a later submission than any that was graded"));
}

TEST_CASE("mailed files, and the downloads of Blackboard and Brightspace, find their students") {
  const std::vector<Words> names{{"Ann Ames/transpose.cu", "Bo_Berg_hw1/transpose.cu"},
                                 {"aames1_2027_02_transpose.cu", "bberg2_2027_11_transpose.cu"},
                                 {"Homework 1_aames1_attempt_2027-02-01-21-10-05_transpose.cu",
                                  "Homework 1_bberg2_attempt_2027-02-03-00-10-17_transpose.cu"},
                                 {"77-55 - Ann Ames - Feb 1, 2027 910 PM/transpose.cu",
                                  "78-55 - Bo Berg - Feb 3, 2027 1210 AM/transpose.cu"}};
  for (const Words& pair : names) {
    CAPTURE(pair);
    const Folder folder("due = 2027-02-01T23:59:00-05:00\n" + kBothExercises);
    folder.grade({{pair[0], kTranspose}, {pair[1], kTranspose}, {"index.html", ""}},
                 {folder.roster(kGradebook), folder.adjustments("late_percent_per_day = 10")});
    const bool has_times = &pair - names.data() >= 2;
    CHECK(folder.canvas() ==
          Cells{{"101", "15"}, {"102", has_times ? "10" : "15"}, {"103", "0"}, {"104", "0"}});
  }
}

TEST_CASE_METHOD(Folder, "a list's middle names need not be in Canvas's labels") {
  grade(kOnTime, {roster("Name,ID\n\"Ames, Ann Marie\",0071\nBo Erik Berg,0072\n")});
  CHECK(grades("score") == Cells{{"Ames, Ann Marie", "25"}, {"Bo Erik Berg", "7.5"}});
}

TEST_CASE_METHOD(Folder, "a file that fits nobody holds back those whose it could be") {
  std::vector<Member> download = kOnTime;
  download.push_back({"vector-add.cu", kAdd});
  CHECK_THAT(grade(download, {roster(kGradebook)}), says("vector-add.cu belongs to no student"));
  CHECK(canvas() == Cells{{"101", "25"}});
  grade(download, {adjustments("student = [{who = '0072', submissions = ['vector-add.cu']}]")});
  CHECK(canvas() == Cells{{"101", "25"}, {"102", "17.5"}, {"103", "0"}, {"104", "0"}});
}

TEST_CASE_METHOD(Folder, "a folder of the first format opens whole") {
  const fs::path sample = kSourceDir / "tests/classroom/samples/folder-1";
  fs::copy(sample, out(), fs::copy_options::recursive);
  const std::string imported = replace_all(kGradebook, "aames1,S1,", "aames1,S1,10.00");

  CHECK_THAT(grade(kLate, {roster(imported)}), says("older format") && says("Give them once more"));
  CHECK(text_of("before-upgrade/grades.csv") == read_file(sample / "grades.csv"));
  CHECK(canvas() == Cells{{"101", "10"}, {"103", "15"}});
  CHECK(grades("status").at("Dunn, Di") == "held");  // her notebook was not read then
  grade(kLate, {adjustments("student = [{who = '102', score = 20}]")});
  CHECK(canvas().at("102") == "20");
}

}  // namespace
}  // namespace kernelcraft::folder_test
