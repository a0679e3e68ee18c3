#include "base/turn.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>

#include <fmt/format.h>

#include "base/cancel.hpp"

namespace kernelcraft {
namespace {

// A holder that was passed over keeps its place, so its successor needs another.
constexpr int kPlaces = 16;
constexpr std::chrono::milliseconds kGlance{10};

Seconds time_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::steady_clock::now() - start;
}

class Place {
 public:
  Place(const std::string& name, int number) {
    const std::string text = fmt::format("kernelcraft/{}/{}", number, name);
    // The path starts with a zero byte, which is what makes it abstract.
    size_ = offsetof(sockaddr_un, sun_path) + 1 +
            text.copy(address_.sun_path + 1, sizeof address_.sun_path - 1);
  }

  // Returns the place once it is free, or nothing if its holder has fallen silent.
  Descriptor wait(Seconds patience, const std::function<void()>& while_waiting) const {
    Descriptor question;
    for (auto last_sign = std::chrono::steady_clock::now(); time_since(last_sign) < patience;) {
      Descriptor place = new_socket();
      if (bind(place.get(), address(), size_) == 0 && listen(place.get(), SOMAXCONN) == 0)
        return place;
      if (errno != EADDRINUSE) break;  // where sockets are forbidden, nobody can take turns

      if (!question.is_open()) question = ask();
      while_waiting();
      std::this_thread::sleep_for(kGlance);
      if (pollfd reply{question.get(), POLLIN, 0}; poll(&reply, 1, 0) > 0) {
        last_sign = std::chrono::steady_clock::now();
        question.close();
      }
    }
    return Descriptor();
  }

 private:
  static Descriptor new_socket() {
    return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  }

  // A holder that is running answers by hanging up.
  Descriptor ask() const {
    Descriptor question = new_socket();
    if (connect(question.get(), address(), size_) != 0) question.close();
    return question;
  }

  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

  sockaddr_un address_{AF_UNIX, {}};
  socklen_t size_;
};

void give_signs_of_life(const std::stop_token& stop, int place, Seconds longest_turn,
                        std::atomic<bool>& is_awaited) {
  const auto start = std::chrono::steady_clock::now();
  while (!stop.stop_requested() && time_since(start) < longest_turn) {
    if (pollfd asked{place, POLLIN, 0}; poll(&asked, 1, kGlance.count()) > 0) {
      is_awaited = true;
      Descriptor(accept4(place, nullptr, nullptr, SOCK_CLOEXEC)).close();
    }
  }
}

}  // namespace

Turn::Turn(const std::string& name, const std::function<void(Seconds)>& while_waiting,
           Patience patience) {
  const auto start = std::chrono::steady_clock::now();
  // It keeps the first place that it gets, and still waits for whoever holds a later one.
  for (int number = 0; number < kPlaces; ++number) {
    Descriptor place = Place(name, number).wait(patience.with_silence, [&] {
      throw_if_cancelled();
      if (while_waiting) while_waiting(time_since(start));
    });
    if (place_.is_open() || !place.is_open()) continue;
    place_ = std::move(place);
    signs_of_life_ = std::jthread(give_signs_of_life, place_.get(), patience.longest_turn,
                                  std::ref(is_awaited_));
  }
}

Turn::~Turn() {
  signs_of_life_ = {};
  place_.close();
  // Otherwise one who takes turn after turn would be back before any other had looked.
  if (is_awaited_) std::this_thread::sleep_for(3 * kGlance);
}

}  // namespace kernelcraft
