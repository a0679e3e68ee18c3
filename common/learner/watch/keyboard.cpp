#include "learner/watch/keyboard.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

namespace kernelcraft {
namespace {

// Removes an escape sequence from the front. Those of keys such as Home and F2 mean nothing here,
// and their letters must not be taken for commands.
std::string take_sequence(std::string_view& typed) {
  if (typed.size() == 1 || (typed[1] != '[' && typed[1] != 'O')) {
    typed.remove_prefix(1);
    return {kEscape};
  }
  const std::size_t last = std::min(typed.find_first_not_of("0123456789;[", 2), typed.size() - 1);
  const std::string_view name = typed.substr(2, last - 1);
  typed.remove_prefix(last + 1);
  if (name == "A" || name == "B") return {name == "A" ? kUp : kDown};
  if (name == "5~" || name == "6~") return {name == "5~" ? kPageUp : kPageDown};
  return "";
}

}  // namespace

Keyboard::Keyboard() {
  tcgetattr(STDIN_FILENO, &saved_);
  make_raw();
}

void Keyboard::release() const { tcsetattr(STDIN_FILENO, TCSANOW, &saved_); }

bool Keyboard::has_any(const char* keys) {
  listen(0);
  return pending_.find_first_of(keys) != std::string::npos;
}

bool Keyboard::has_any_key() {
  listen(0);
  return !pending_.empty();
}

char Keyboard::take(int wait_ms) {
  listen(pending_.empty() ? wait_ms : 0);
  if (pending_.empty()) return 0;
  const char key = pending_.front();
  pending_.erase(0, 1);
  return key;
}

// Returns whether there was anything to do.
bool Keyboard::make_raw() {
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0 || (modes.c_lflag & (ICANON | ECHO)) == 0) return false;
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  return true;
}

void Keyboard::listen(int wait_ms) {
  if (make_raw()) was_away_ = true;
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, wait_ms) <= 0) return;
  std::array<char, 4096> bytes{};
  const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count <= 0) pending_ += 'q';
  for (std::string_view typed(bytes.data(), std::max<ssize_t>(count, 0)); !typed.empty();) {
    const auto first = static_cast<unsigned char>(typed.front());
    if (first == kEscape) {
      pending_ += take_sequence(typed);
    } else {
      pending_ += first == saved_.c_cc[VEOF] ? 'q' : static_cast<char>(std::tolower(first));
      typed.remove_prefix(1);
    }
  }
}

}  // namespace kernelcraft
