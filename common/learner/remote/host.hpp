#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kernelcraft {

// Another machine, on which the learner has an account.
struct Host {
  std::string name;                   // as ssh takes it
  std::vector<std::string> prefix{};  // a command to put in front there, such as srun
  bool may_ask = true;                // ssh may use the terminal, as for a password
};

// Refuses a name that ssh could take for an option, or hand to a shell in a ProxyCommand.
void require_host_name(const std::string& name);

std::optional<Host> read_host(const fs::path& file);
void store_host(const fs::path& file, const Host& host);

}  // namespace kernelcraft
