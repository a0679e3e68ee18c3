#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include <fmt/format.h>

#include "base/cancel.hpp"
#include "base/process.hpp"
#include "helpers.hpp"

namespace kernelcraft {

template <class Condition>
bool comes_true(const Condition& holds) {
  for (int looks = 0; looks < 3000 && !holds(); ++looks)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

// A real sshd on the loopback address, with keys, settings and a home folder of its own. It greets
// on standard output, its login shell is not bash, and $SESSION is the process of the connection.
class SshServer {
 public:
  static constexpr const char* kProgram = "/usr/sbin/sshd";

  SshServer() {
    const fs::path& at = folder_.path();
    for (const char* key : {"host", "user"}) {
      REQUIRE(run({.arguments = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", at / key}})
                  .succeeded());
    }
    if (geteuid() == 0) fs::create_directories("/run/sshd");  // it insists on that as root
    fs::create_directory(home);
    const int port = free_port();
    write_file(at / "sshd_config", fmt::format(R"(ListenAddress 127.0.0.1:{0}
HostKey "{1}/host"
AuthorizedKeysFile "{1}/user.pub"
PidFile "{1}/pid"
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
SetEnv "HOME={2}" CUDA_VISIBLE_DEVICES=-1
ForceCommand printf 'Welcome!'; SESSION=$PPID exec sh -c "$SSH_ORIGINAL_COMMAND"
)",
                                               port, at.string(), home.string()));
    write_file(at / "known_hosts", "* " + read_file(at / "host.pub"));
    write_file(at / "ssh_config", fmt::format(R"(Host stranger
  User nobody-at-all
Host *
  HostName 127.0.0.1
  Port {0}
  IdentityFile "{1}/user"
  IdentityAgent none
  UserKnownHostsFile "{1}/known_hosts"
)",
                                              port, at.string()));
    // ssh does not look for its settings in $HOME.
    write_file(bin / "ssh", fmt::format("#!/bin/sh\nexec /usr/bin/ssh -F {} \"$@\"\n",
                                        shell_quote((at / "ssh_config").string())));
    fs::permissions(bin / "ssh", fs::perms::owner_all);

    server_ = std::jthread([at](const std::stop_token& stop) {
      const CancelWhen stopped([&] { return stop.stop_requested(); });
      try {
        fmt::print(stderr, "{}",
                   run({.arguments = {kProgram, "-D", "-e", "-f", at / "sshd_config"}}).output);
      } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): that is how it ends
      }
    });
    REQUIRE(comes_true([&] { return fs::exists(at / "pid"); }));
  }

 private:
  static int free_port() {
    const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    REQUIRE(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    REQUIRE(getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
    return ntohs(address.sin_port);
  }

  TempDir folder_;
  std::jthread server_;

 public:
  const fs::path home = folder_.path() / "far away";
  const fs::path bin = folder_.path() / "bin";  // holds an ssh that reaches only this server
};

}  // namespace kernelcraft
