// Watch mode and colours, on a pseudo-terminal.

#include "terminal.hpp"

#include <fstream>

namespace kernelcraft {
namespace {

constexpr const char* kKeys = "q quit";

TEST_CASE_METHOD(Learner, "colour follows the terminal and NO_COLOR") {
  const auto list = [&] { return Terminal(*this, {"list"}).await("points."); };
  CHECK_THAT(list(), says("\x1b["));
  environment["NO_COLOR"] = "1";
  CHECK_THAT(list(), !says("\x1b"));
  environment["NO_COLOR"] = "";
  environment["TERM"] = "dumb";
  CHECK_THAT(list(), !says("\x1b"));
}

TEST_CASE_METHOD(Learner, "each check is shown as it finishes, and makes way for the verdict") {
  environment["NO_COLOR"] = "1";
  Terminal terminal(*this, {"check", "vector-add", "--starter"});
  terminal.await("pass  build        follows the exercise's rules\r\nChecking: ");
  CHECK_THAT(terminal.await("pass  build        defines the API\r\nChecking: "),
             !says("Needs a GPU") && !says("skip"));
  terminal.await("\x1b[Jvector-add  ");
  CHECK_THAT(terminal.await("Failed."), says("compiles") && !says("\x1b"));
}

TEST_CASE_METHOD(Learner, "watch mode checks every kind of save") {
  const fs::path starter = use_private_copy() / "starter.cu";
  write_file(answer, source_with_undefined("at_first"));
  Terminal terminal(*this, {});
  CHECK_THAT(terminal.await(kKeys), says("at_first") && says("Failed."));

  // With the same size and date, as on a drive whose clock is coarse.
  const auto date = fs::last_write_time(answer);
  std::fstream(answer) << source_with_undefined("in_place");
  fs::last_write_time(answer, date);
  CHECK_THAT(terminal.await(kKeys), says("in_place"));

  fs::rename(answer, home / "backup~");
  usleep(300'000);
  CHECK_FALSE(fs::exists(answer));
  write_file(answer, source_with_undefined("by_rename"));
  CHECK_THAT(terminal.await(kKeys), says("by_rename"));

  write_file(starter, "edited by mistake");
  CHECK_THAT(terminal.await(kKeys),
             says("has been edited") && says("Your own copy is my work/vector-add.cu"));

  terminal.press("q");
  CHECK(terminal.await_exit() == 0);
  CHECK(terminal.is_in_line_mode());
}

TEST_CASE_METHOD(Learner, "watch mode shows the warnings of its start with the first verdict") {
  write_file(answer, source_with_undefined("mine"));
  write_file(home / "my work/progress.json", "{");
  Terminal terminal(*this, {});
  terminal.await("Failed.");
  CHECK_THAT(terminal.await(kKeys), says("backups/progress.1.json"));
  terminal.press("r");
  CHECK_THAT(terminal.await(kKeys), !says("backups"));
}

TEST_CASE_METHOD(Learner, "watch mode answers its keys, and no others") {
  write_file(answer, source_with_undefined("mine"));
  write_file(home / "my work/host-program.cu", source_with_undefined("mine"));
  environment.insert({{"MANPAGER", "cat"}, {"DISPLAY", ""}, {"WAYLAND_DISPLAY", ""}});
  Terminal terminal(*this, {"watch", "vector-add"});
  terminal.await(kKeys);
  terminal.press("\x1b[Hr");  // Home, which must not spend a hint
  CHECK_THAT(terminal.await(kKeys), says("Failed.") && !says("Hint"));

  terminal.enter_line_mode();
  terminal.await(kKeys);  // drawn again, over what the shell has left
  terminal.press("h");
  CHECK_THAT(terminal.await(kKeys), says("Hint 1 of 3") && !says("Hint 2"));
  terminal.press("b");
  terminal.await("# Kernels, blocks and grids");
  terminal.await(kKeys);
  terminal.press("n");
  terminal.await("my work/host-program.cu");
  terminal.press("p");
  terminal.await("my work/vector-add.cu");
}

TEST_CASE_METHOD(Learner, "watch mode can be left during a check, and restores the terminal") {
  environment["TMPDIR"] = home / "temporary";
  fs::create_directory(environment["TMPDIR"]);
  for (const auto& [keys, status] :
       std::map<std::string, int>{{"\x03", 128 + SIGINT}, {"xq", 0}, {"\x04", 0}}) {
    Terminal terminal(*this, {});
    terminal.await("Checking");
    REQUIRE_FALSE(terminal.is_in_line_mode());
    terminal.press(keys);
    CHECK(terminal.await_exit() == status);
    CHECK(terminal.is_in_line_mode());
    CHECK(fs::is_empty(environment["TMPDIR"]));
  }
}

TEST_CASE_METHOD(Learner, "a command that waits for another's build says so, and can be stopped") {
  use_private_copy();
  const FileLock building(program.parent_path() / "build.lock");
  Terminal terminal(*this, {"bench"});
  terminal.await("Waiting for another command");
  terminal.press("\x03");
  CHECK(terminal.await_exit() == 128 + SIGINT);
}

}  // namespace
}  // namespace kernelcraft
