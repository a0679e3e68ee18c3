#pragma once

#include <termios.h>

#include <string>
#include <utility>

namespace kernelcraft {

// Keys without a letter arrive as the letters that a pager has for them.
inline constexpr char kUp = 'k';
inline constexpr char kDown = 'j';
inline constexpr char kPageUp = 'u';
inline constexpr char kPageDown = ' ';
inline constexpr char kEnter = '\n';
inline constexpr char kEscape = '\x1b';

// Delivers keys at once and unechoed, until it is destroyed.
class Keyboard {
 public:
  Keyboard();
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard() { release(); }

  // Whether any of these keys waits to be taken.
  bool has_any(const char* keys);
  bool has_any_key();

  // The next key, or 0 if none comes in time.
  char take(int wait_ms);

  // Leaves the terminal to another program, until the next key is asked for.
  void release() const;

  // Whether another program has had the terminal since the last call, as after Ctrl-Z and fg.
  bool was_away() { return std::exchange(was_away_, false); }

 private:
  bool make_raw();
  void listen(int wait_ms);

  termios saved_{};
  std::string pending_;
  bool was_away_ = false;
};

}  // namespace kernelcraft
