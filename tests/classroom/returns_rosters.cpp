// Rosters as spreadsheets save them, and the imports that go back.

#include <catch2/matchers/catch_matchers_string.hpp>

#include "classroom/roster/name_index.hpp"
#include "classroom/roster/roster.hpp"
#include "returns_class.hpp"

namespace kernelcraft::returns_test {
namespace {

using Names = std::vector<std::string>;

const std::string kCanvas =
    "Student,ID,SIS User ID,SIS Login ID,Section,Lab 0 (41),Lab 1 (42)\n"
    ",,,,,,Manual Posting\n"
    "    Points Possible,,,,,5.00,20.00\n"
    "\"Doe, Jane\",101,s1,jd@example.edu,A,5.00,\n"
    "\"Roe, Rick\",102,s2,rr@example.edu,A,,\n"
    "\"Poe, Pat\",103,s3,pp@example.edu,A,,\n"
    "\"Student, Test\",999,,0123abcd,A,,\n";

const std::string kGermanMoodle =
    "ID;Vollständiger Name;Matrikelnummer;Status;Bewertung;Bestwertung;Bewertung kann geändert "
    "werden;"
    "Zuletzt geändert (Bewertung);Feedback als Kommentar\n"
    "Teilnehmer/in7;Jörg Weiß;1234;Abgegeben;;100,00;Ja;-;- gut\n"
    "Teilnehmer/in8;Eva Lang;1235;Keine Abgabe;;100,00;Ja;-;\n";

Names names_in(const std::string& bytes, const std::string& encoding = "",
               const std::string& columns = "") {
  Class c;
  c.options.encoding = encoding;
  c.options.columns = columns;
  c.set_roster(bytes);
  Names names;
  for (const returns::Enrolled& student : c.roster().students) names.push_back(student.name);
  return names;
}

std::string utf16(std::u16string_view text) {
  std::string bytes = "\xFF\xFE";
  for (const char16_t unit : text)
    bytes += {static_cast<char>(unit & 255), static_cast<char>(unit >> 8)};
  return bytes;
}

TEST_CASE("a list is read however it was saved") {
  for (const std::string& bytes : Names{
           "José Šik\nAnn Lee\n",
           "Name,Email\nJosé Šik,js@example.edu\nAnn Lee,al@example.edu",
           "\xEF\xBB\xBF\"Name\";\"Login\"\r\n\"José Šik\";js\r\n;\r\nAnn Lee ; al\r\n",
           "sep=;\nFirst name;Last name\nJosé;Šik\nAnn;Lee\n",
           ",Class of spring,\n,,\n,Surname,Given name\n,Šik,José\n,Lee,Ann\n",
           "José Šik,js@example.edu\rAnn Lee,al@example.edu\r",
           "Students\nName,ID\nJosé Šik,1\nName,ID\nAnn Lee,2\n",
           "Student Last Name,Student First Name,Campus ID,Year\nŠik,José,01,2\nLee,Ann,02,3\n",
           utf16(u"Student\tID\r\nJosé Šik\t1\r\nAnn Lee\t2\r\n"),
       }) {
    CAPTURE(bytes);
    CHECK(names_in(bytes) == Names{"José Šik", "Ann Lee"});
  }
  CHECK(names_in("Doe, Jane\nRoe, Rick\n") == Names{"Doe, Jane", "Roe, Rick"});
  CHECK(names_in("Name;ID\nDoe, Jane;1\nRoe, Rick;2\n") == Names{"Doe, Jane", "Roe, Rick"});
  CHECK(names_in("Name\nDoe, Jane\nRoe, Rick\n") == Names{"Doe, Jane", "Roe, Rick"});
  CHECK(names_in("Name,ID\n\"Al \"\"Bo\"\" Cy\",1\n") == Names{"Al \"Bo\" Cy"});
  CHECK(names_in(kCanvas) == Names{"Doe, Jane", "Roe, Rick", "Poe, Pat"});
}

TEST_CASE("an older encoding is never guessed, and can be named") {
  const std::string windows = "name\nAnn Lee\nJos\xE9 \x8Aik\n";
  CHECK_THAT(error_of([&] { names_in(windows); }),
             says(":3: this line is not UTF-8") && says("--encoding"));
  CHECK(names_in(windows, "windows-1252") == Names{"Ann Lee", "José Šik"});
  CHECK(names_in("Name,ID\rJos\x8E N\x9C\x96"
                 "ez,1\r",
                 "macintosh") == Names{"José Núñez"});
  CHECK_THAT(error_of([&] { names_in(windows, "klingon"); }), says("no encoding"));
}

TEST_CASE("headings, totals and stray cells make no students") {
  const auto refusal = [](const std::string& bytes) { return error_of([&] { names_in(bytes); }); };
  const std::string german = "Nachname;Vorname;Matrikelnummer\nLee;Ann;0041\nŠik;José;0042\n";
  CHECK_THAT(refusal(german), says(":1:") && says("--columns"));
  CHECK(names_in(german, "", "last=Nachname,first=Vorname,id=Matrikelnummer") ==
        Names{"Ann Lee", "José Šik"});
  CHECK_THAT(error_of([&] { names_in(german, "", "last=Familienname"); }),
             says("no column has the heading"));
  CHECK_THAT(refusal("Name,ID\nAnn,1\nBo,2\nTotal enrolled: 2,\n"),
             says(":4:") && says("not look like a student"));
  CHECK_THAT(refusal("Name,ID\nLee, Ann,1\nBo,2\n"), says(":2:") && says("quotation marks"));
  CHECK_THAT(refusal("Teilnehmer,Email\nAnn Lee,al@example.edu\n"), says("--columns"));
  CHECK_THAT(refusal("Lee,Ann,Physics,1\n"), says("which of these cells"));
  CHECK_THAT(refusal("Name,ID\nAnn,4.1E+11\n"), says("rounded"));
}

TEST_CASE("a workbook is read like a table") {
  for (const char* name : {"gradebook.xlsx", "gradebook.ods"}) {
    Class c;
    c.options.roster = kSourceDir / "tests/classroom/samples" / name;
    const returns::Roster roster = c.roster();
    REQUIRE(roster.students.size() == 2);
    CHECK(roster.students[0].name == "Núñez, José");
    CHECK(roster.students[0].canvas_id == "101");
    CHECK(roster.students[0].id == "0041");
  }
  Class c;
  write_file(c.options.roster.emplace(c.folder.path() / "cut.xlsx"), "PK");
  CHECK_THAT(error_of([&] { c.roster(); }), says("cannot be read as a workbook"));
}

TEST_CASE("names are folded within their own scripts") {
  using returns::folded;
  CHECK(folded("Nguyễn Thị Đào") == "nguyenthidao");
  CHECK(folded("ΟΔΥΣΣΕΑΣ Ελύτης") == folded("Οδυσσέας ελυτης"));
  CHECK(folded("Пётр ИВАНОВ") == folded("петр_иванов"));
  CHECK(folded("Weiß-Łukasz") == "weisslukasz");
  CHECK(folded("王伟") != folded("王薇"));
}

TEST_CASE("a bad roster is refused with its line and its cause") {
  const auto refusal = [](const std::string& bytes) { return error_of([&] { names_in(bytes); }); };
  CHECK_THAT(refusal("Name,ID\n"), says("lists no students"));
  CHECK_THAT(refusal(""), says("lists no students"));
  CHECK_THAT(refusal(std::string("PK\3\4\0\0", 6)), says("Save the sheet as CSV"));
  CHECK_THAT(refusal("Name\nAnn\n\"Bo\nCy\n"), says(":3: a quotation mark"));
  CHECK_THAT(refusal("Name\nAnn\nBo\nAnn\n"), says(":4:") && says("line 2"));
  CHECK_THAT(refusal("Name,Room\nAnn,1\n,2\n"), says(":3: this row has no name"));
  CHECK_THAT(refusal(replace_all(kCanvas, "102", "1.02E+02")), says(":5:") && says("no Canvas ID"));
  CHECK_THAT(refusal(replace_all(kCanvas, "102", "101")), says(":5:") && says("line 4"));
  CHECK_THAT(refusal("Identifier,Full name,Status,Grade,Scale,Last modified (grade)\nParticipant "
                     "1,A,x,,Pass,-\n"),
             says("maximum grade"));
  CHECK_THAT(refusal("Full name,Identifier,Status,Grade,Maximum Grade,Last modified "
                     "(grade)\nA,Participant 1,x,,10,-\n"),
             says("columns were changed"));

  Class c;
  write_file(c.options.roster.emplace(c.options.out / "grades.csv"), "student\nAnn\n");
  CHECK_THAT(error_of([&] { c.finish(); }), says("would be replaced"));
  CHECK(c.text_of("grades.csv") == "student\nAnn\n");
}

TEST_CASE("submissions find their students, and the rest are shown") {
  Class c;
  c.set_roster(
      "Name,Email\nJosé Luis Núñez,jn@example.edu\nAnn May Lee,al@example.edu\nBo "
      "Li,bli@example.edu\nCy Young,cy@example.edu\n");
  for (const char* name : {"Nu\u0301n\u0303ez_Jose\u0301", "leeannmay", "BLI", "stranger"})
    c.add(name);
  c.finish();
  REQUIRE(c.book.grades.size() == 5);
  for (const char* name : {"José Luis Núñez", "Ann May Lee", "Bo Li"}) CHECK(c[name].score() == 19);
  CHECK_THAT(c.text_of("grades.csv"), says("\nCy Young,,20,0,0,held,yes,"));
  CHECK_THAT(c.text_of("not-imported.txt"), says("stranger is not on the roster"));
  CHECK_FALSE(c.has("canvas-import.csv"));

  c.set_adjustments("schema = 1\nignore = ['stranger']");
  c.finish();
  CHECK_THAT(c.text_of("grades.csv"), says("\nCy Young,0,20,0,0,missing,,") && !says("stranger"));
  c.set_adjustments("schema = 1\nstudent = [{who = 'cy', submissions = ['stranger']}]");
  c.finish();
  CHECK(c["Cy Young"].score() == 19);
  CHECK_FALSE(c.has("not-imported.txt"));
}

TEST_CASE("Canvas gets the final grades, under its own heading") {
  Class c;
  c.set_roster(replace_all(kCanvas, "101", "101.0"));
  c.add("doejane").sender.canvas_id = "101";
  c.add("pp", {timed("scan", 10), pending("sgemm")});
  c.finish();
  CHECK(c.text_of("canvas-import.csv") ==
        "Student,ID,Section,Lab 1 (42)\nPoints Possible,,,20\n\"Doe, Jane\",101,A,19\n\"Roe, "
        "Rick\",102,A,0\n");
  CHECK_THAT(c.text_of("not-imported.txt"), says("Poe, Pat (s3) has points that are pending"));
}

TEST_CASE("no grade is imported where it is in doubt whose it is") {
  Class c;
  c.set_roster(replace_all(kCanvas, "Roe, Rick", "Doe, Jane"));
  c.add("Jane Doe");
  c.finish();
  REQUIRE(c.book.grades.size() == 4);
  CHECK((c.book.grades[0].is_held() && c.book.grades[1].is_held()));
  CHECK(c.book.grades[0].student.key != c.book.grades[1].student.key);
  CHECK_FALSE(c.has("canvas-import.csv"));
}

TEST_CASE("a namesake with another id is somebody else") {
  Class c;
  c.set_roster(kCanvas);
  c.add("doejane").sender.canvas_id = "555";
  c.finish();
  CHECK(c["doejane"].needs_review());
  CHECK(c["Doe, Jane"].is_held());
  CHECK_FALSE(c.has("canvas-import.csv"));
}

TEST_CASE("a Moodle worksheet is filled in, in its own language and to its own maximum") {
  Class c;
  c.set_roster(kGermanMoodle);
  c.add("Jörg Weiß").sender.moodle_id = "7";
  c.finish();
  CHECK_THAT(c.text_of("moodle-import.csv"),
             Catch::Matchers::Matches(
                 R"(ID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert \(Bewertung\)\n)"
                 R"(Teilnehmer/in8,Eva Lang,0,"100,00",20\d\d-\d\d-\d\dT.{8}\+00:00\n)"
                 R"(Teilnehmer/in7,Jörg Weiß,95,"100,00",20.*\n)"));
}

TEST_CASE("a worksheet in which all have full marks, or no names, is still understood") {
  CHECK(names_in("Identifier,Status,Grade,Maximum Grade,Grade can be changed,Last modified "
                 "(grade)\nParticipant 3,Submitted,,10.00,Yes,-\n") == Names{"Participant 3"});
  Class c;
  c.set_roster(replace_all(kGermanMoodle, ";;100", ";100,00;100"));
  CHECK(c.roster().grade_column == 4);
}

TEST_CASE("a translated worksheet whose columns were moved is refused") {
  const std::string names_first =
      "Vollständiger Name;ID;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)\n"
      "Jörg Weiß;Teilnehmer/in7;Abgegeben;;100,00;-\nEva Lang;Teilnehmer/in8;Keine "
      "Abgabe;;100,00;-\n";
  for (const std::string& bytes : Names{
           names_first,
           replace_all(names_first, "100,00", "100"),
           replace_all(names_first, " (Bewertung)", ""),
           // The logins must not be taken for participants' numbers.
           replace_all(replace_all(names_first, "Jörg Weiß", "s41"), "Eva Lang", "s42"),
           // Nor the comments for the grades.
           std::string("ID;Name;Bewertung;Zuletzt geändert (Bewertung);Feedback;Bestwertung\n"
                       "Teilnehmer/in7;Eva Lang;;-;;100,00\n"),
           std::string(
               "Identifiant,Nom complet,Statut,Note maximale,Note,Dernière modification (note)\n"
               "Participant7,Léa Roux,Remis,20.00,,-\nParticipant8,Noé Petit,Remis,20.00,,-\n"),
       }) {
    CAPTURE(bytes);
    CHECK_THAT(error_of([&] { names_in(bytes); }), says(":1: this looks like a Moodle worksheet"));
  }
  CHECK(names_in("Name,Login,Year,Group,Room,Tutor\nAnn,user1,2026,A,B,C\nBo,user2,2026,A,B,C\n") ==
        Names{"Ann", "Bo"});
}

TEST_CASE("Moodle's import needs a roster, and with a list it is in English") {
  Class c;
  c.add("Ann").sender.moodle_id = "7";
  c.finish();
  CHECK_FALSE(c.has("moodle-import.csv"));
  CHECK_THAT(c.text_of("class.html"), says("Give the grading worksheet"));

  c.set_roster("Name\nAnn\n");
  c.finish();
  CHECK_THAT(c.text_of("moodle-import.csv"),
             says("Identifier,Full name,Grade,Last modified (grade)\nParticipant 7,Ann,19,20"));
  c.attempts[0].marks[0].state = Mark::State::rerun;
  c.finish();
  CHECK_FALSE(c.has("moodle-import.csv"));
  CHECK_THAT(c.text_of("not-imported.txt"), says("Ann waits for a rerun"));
}

TEST_CASE("a row for Moodle has the time at which its grade last changed") {
  Class c;
  c.set_roster(kGermanMoodle);
  c.add("Jörg Weiß").sender.moodle_id = "7";
  c.finish();
  const fs::path record = c.options.out / "gradebook.json";
  write_file(record, replace_all(read_file(record), "\"since\": \"20", "\"since\": \"19"));
  c.attempts[0].marks[0].earned = {};
  c.finish();
  CHECK_THAT(c.text_of("moodle-import.csv"),
             says("Lang,0,\"100,00\",19") && says("Weiß,45,\"100,00\",20"));
}

}  // namespace
}  // namespace kernelcraft::returns_test
