#include "browser.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/process.hpp"

namespace kernelcraft {
namespace {

using nlohmann::json;

constexpr int kPatienceMs = 120'000;

// Chromium reads commands from descriptor 3, and answers on 4. Its own sandbox refuses to run as
// root, and the pages are ours. No host name resolves, so its background services reach nothing.
constexpr const char* kStart =
    R"(HOME="$0" TMPDIR="$0" exec chromium --headless --no-sandbox --disable-gpu )"
    R"(--disable-dev-shm-usage --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' )"
    R"(--user-data-dir="$0/profile" --remote-debugging-pipe 3<&0 4<&0 </dev/null >"$0/log" 2>&1)";

}  // namespace

Browser::Browser() {
  if (!run({.arguments = {"sh", "-c", "command -v chromium"}}).succeeded()) {
    SKIP("Chromium is not installed.");
  }
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  process_ = fork();
  if (process_ == 0) {
    setpgid(0, 0);
    dup2(ends[1], STDIN_FILENO);
    execlp("sh", "sh", "-c", kStart, folder_.path().c_str(), nullptr);
    _exit(127);
  }
  REQUIRE(process_ > 0);
  close(ends[1]);
  socket_ = ends[0];

  const json tab = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  call("Page.enable", json::object());
  call("Network.enable", json::object());
}

Browser::~Browser() {
  close(socket_);
  kill(-process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

// A zero byte ends each message.
json Browser::receive() {
  while (unread_.find('\0') == std::string::npos) {
    std::array<char, 1 << 16> bytes{};
    pollfd readable{socket_, POLLIN, 0};
    const ssize_t count =
        poll(&readable, 1, kPatienceMs) == 1 ? read(socket_, bytes.data(), bytes.size()) : 0;
    if (count <= 0) FAIL("Chromium does not answer.\n" << read_file(folder_.path() / "log"));
    unread_.append(bytes.data(), count);
  }
  const std::size_t end = unread_.find('\0');
  json message = json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);

  const std::string event = message.value("method", "");
  if (event == "Network.requestWillBeSent") ++requests_;
  if (event == "Page.loadEventFired" && requests_ > 0) has_loaded_ = true;
  return message;
}

json Browser::call(const std::string& method, const json& parameters) {
  json command{{"id", ++calls_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) command["sessionId"] = session_;
  const std::string text = command.dump() + '\0';
  send(socket_, text.data(), text.size(), MSG_NOSIGNAL);  // a failure shows when nothing answers

  json reply = receive();
  while (reply.value("id", 0) != calls_) reply = receive();
  CAPTURE(command, reply);
  REQUIRE(reply.contains("result"));
  REQUIRE_FALSE(reply["result"].contains("exceptionDetails"));
  return reply["result"];
}

void Browser::open(const std::string& html) {
  const fs::path file = folder_.path() / "page.html";
  write_file(file, html);
  visit("file://" + file.string());
}

void Browser::visit(const std::string& address) {
  requests_ = 0;
  has_loaded_ = false;
  call("Page.navigate", {{"url", address}});
  while (!has_loaded_) receive();
}

json Browser::value_of(const std::string& script) {
  return call("Runtime.evaluate",
              {{"expression", script}, {"returnByValue", true}, {"awaitPromise", true}})
      .at("result")
      .at("value");
}

void Browser::press(const std::string& key, int key_code) {
  for (const char* type : {"keyDown", "keyUp"}) {
    call("Input.dispatchKeyEvent", {{"type", type},
                                    {"key", key},
                                    {"windowsVirtualKeyCode", key_code},
                                    {"text", key == "Enter" ? "\r" : ""}});
  }
}

}  // namespace kernelcraft
