#pragma once

// A head and a foot that stay in view, and a body that scrolls between them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

struct ScreenSize {
  int columns = 80;
  int rows = 24;

  static ScreenSize of_terminal();
  bool operator==(const ScreenSize&) const = default;
};

// Breaks lines between words. The rest of a line is indented like its last column.
std::vector<std::string> wrapped(std::string_view text, int columns);

struct Frame {
  std::string head{};
  std::string body{};
  std::string foot{};
  int first_row = 0;                  // of the wrapped body
  std::optional<int> line_in_view{};  // of the body; it overrules first_row

  // At most as many rows as the screen has. Corrects `first_row` to what they show.
  std::vector<std::string> rows(ScreenSize size);
};

class Screen {
 public:
  // A dumb terminal cannot redraw, so it gets the whole frame after what it has.
  void draw(Frame& frame);

  bool was_resized() const { return size_ && size_ != ScreenSize::of_terminal(); }

 private:
  std::optional<ScreenSize> size_;  // at the last drawing
};

}  // namespace kernelcraft
