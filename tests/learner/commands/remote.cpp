// Commands with --on, through a real ssh and sshd.

#include <nlohmann/json.hpp>

#include "learner.hpp"
#include "ssh_server.hpp"
#include "terminal.hpp"

namespace kernelcraft {
namespace {

// The host's launcher builds nothing, and borrows the real build as the private copy does.
constexpr const char* kBorrowingLauncher = R"(
root=${0%/*}
mkdir -p "$root/.build"
cp -Pn "$here"/build/* "$root/.build"
description=$(<"$here/build/course.json")
echo "${description//"$here"/"$root"}" >"$root/.build/course.json"
exec "$root/.build/kernelcraft" "$@"
)";

std::string adding_with_header(const std::string& on_host = "") {
  return R"(#include <csignal>
    #include <cstdlib>
    #include <unistd.h>
    #include "my parts/sum.cuh"
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      if (i < n) out[i] = sum(a[i], b[i]);
    }
    void vector_add(const float* a, const float* b, float* out, size_t n, cudaStream_t stream) {
      )" +
         on_host + R"(
      if (n > 0) add<<<(n + 255) / 256, 256, 0, stream>>>(a, b, out, n);
    })";
}

struct Visitor : Learner {
  Visitor() {
    if (!fs::exists(SshServer::kProgram)) SKIP("Needs sshd, of the package openssh-server.");
    REQUIRE(type({"check", "vector-add", "--starter", "--backend", "gpu"}).status != 2);  // builds
    use_private_copy();
    write_file(root / "course", fmt::format("#!/usr/bin/env bash\nhere={}{}",
                                            shell_quote(root.string()), kBorrowingLauncher));
    fs::permissions(root / "course", fs::perms::owner_all);
    write_file(root / "tools/on-host.sh", read_file(kSourceDir / "tools/on-host.sh"));
    environment["PATH"] = server.emplace().bin.string() + ":" + std::getenv("PATH");
  }

  Reply check_there(const std::string& id = "vector-add") const {
    return type({"check", id, "--on", "gpu-box", "--backend", "sim"});
  }
  std::string state() const {
    const auto list = nlohmann::json::parse(type({"list", "--json"}).out);
    return list["exercises"][0]["state"];
  }
  fs::path folder_there() const {
    return *fs::directory_iterator(server->home / ".cache/kernelcraft/remote");
  }
  bool has_job_there() const {
    return std::ranges::any_of(fs::directory_iterator(folder_there()),
                               [](const fs::path& path) { return path.stem() == "job"; });
  }
  void expect_no_verdict(const Reply& reply, const std::string& reason) const {
    CHECK(reply.status == 2);
    CHECK(reply.out.empty());
    CHECK_THAT(reply.err, says(reason));
    CHECK(state() == "todo");
  }

  fs::path root = home / "the course";
  std::optional<SshServer> server;
};

TEST_CASE_METHOD(Visitor, "a host judges an answer, and whatever goes wrong there is no verdict") {
  write_file(answer.parent_path() / "my parts/sum.cuh",
             "__device__ float sum(float a, float b) { return a + b; }\n");
  write_file(answer, adding_with_header(R"(kill(atoi(getenv("SESSION")), SIGKILL); pause();)"));

  const Reply without_gpu = type({"check", "vector-add", "--on", "gpu-box"});
  expect_no_verdict(without_gpu, "On gpu-box: There is no GPU to measure on");
  CHECK_THAT(without_gpu.err, says("Setting the course up on gpu-box"));
  CHECK(fs::status(folder_there()).permissions() == fs::perms::owner_all);

  expect_no_verdict(type({"check", "--on", "stranger"}), "ssh could not reach stranger");
  for (const char* name : {"-V", "gpu box", "a;b", "it's", "$(true)", "me@-V", ""})
    expect_no_verdict(type({"check", "--on", name}), "is not the name of a host");

  const Reply dropped = check_there();
  expect_no_verdict(dropped, "The connection to gpu-box was lost");
  CHECK_THAT(dropped.err, !says("Setting the course up") && !says("another version"));
  CHECK(comes_true([&] { return !has_job_there(); }));

  REQUIRE(
      type({"remote", "gpu-box", "--", "sh", "-c", "echo 'Queue: \"full\"' >&2; exit 1"}).status ==
      0);
  const Reply queued = type({"check"});
  expect_no_verdict(queued, "The queue may be full");
  CHECK_THAT(queued.err, says("Queue: \"full\""));
  CHECK(type({"bench", "--here"}).status == 77);
  // This queue greets too, and then lets the job in.
  REQUIRE(type({"remote", "gpu-box", "--", "sh", "-c", "echo Node 7; exec \"$@\"", "-"}).status ==
          0);

  write_file(folder_there() / "course/chapters/01-thread-hierarchy/vector-add/api.hpp", "");
  expect_no_verdict(check_there(), "it is another version than yours");

  write_file(answer, adding_with_header());
  const Reply passed = check_there();
  CHECK(passed.status == 0);
  CHECK_THAT(passed.err, says("gpu-box has another version of the course"));
  CHECK_THAT(passed.out, says("my work/vector-add.cu") && !says("Welcome") && !says("Node"));
  CHECK(state() == "passed");
  CHECK_THAT(read_file(answer.parent_path() / "attempts/vector-add.json"), says("vector-add.cu:"));
  CHECK(comes_true([&] { return !has_job_there(); }));

  // The same exercise, but private.
  fs::create_directory(home / "mine");
  fs::rename(root / "chapters", home / "mine/chapters");
  fs::create_directory_symlink(home / "mine", root / "private");
  write_file(answer, source_with_undefined("oops"));
  const auto failed = nlohmann::json::parse(
      type({"check", "vector-add", "--on", "gpu-box", "--backend", "sim", "--json"}).out);
  CHECK_THAT(failed["checks"][0]["message"], says("oops") && !says("far away"));
  CHECK_THAT(failed["repeat"], says("--on gpu-box"));
  CHECK(state() == "failed");

  Terminal watching(*this, {"watch", "vector-add"});
  watching.await("On gpu-box: There is no GPU");
  watching.press("q");
  CHECK(watching.await_exit() == 0);
  CHECK_THAT(type({"bench", "--json"}).out, says("\"error\": \"On gpu-box: There is no GPU"));
  CHECK_THAT(type({"profile", "--tool", "ncu"}).err, says("On gpu-box: There is no GPU"));
  CHECK_THAT(type({"remote", "--forget"}).out, says("on this machine"));
  CHECK(type({"bench"}).status == 77);
}

TEST_CASE_METHOD(Visitor,
                 "a program on a host gets its headers and arguments, and its files return") {
  write_file(home / "in clude/outer.h", "#include \"../inner.h\"\n");
  write_file(home / "inner.h", "constexpr int kStatus = 5;\n");
  write_file(home / "it's.cu", R"(#include <cstdio>
    #include <outer.h>
    int main(int count, char** words) {
      for (int i = 1; i < count; ++i) printf("[%s]", words[i]);
      fwrite("\0\x1e\xff", 1, 3, fopen("made.bin", "w"));
      return kStatus;
    })");
  const Reply reply = type({"run", "it's.cu", "-I", "in clude", "--on", "gpu-box", "--backend",
                            "sim", "--", "a b", "'\"", "$(true)", "", "--on"});
  CAPTURE(reply.err);
  CHECK(reply.status == 5);
  CHECK(reply.out == "[a b]['\"][$(true)][][--on]");
  CHECK(read_file(answer.parent_path() / "from-host/made.bin") == std::string("\0\x1e\xff", 3));
}

}  // namespace
}  // namespace kernelcraft
