#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

// Shows on standard error that slow work is going on. On a terminal it is one line that changes
// and then vanishes; elsewhere it is one sentence. Nothing shows before the first update.
class Activity {
 public:
  explicit Activity(std::string title) : title_(std::move(title)) {}
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  void update(std::string_view detail);

  // On a terminal, adds a line above the one that changes. It vanishes too.
  void add_line(std::string line);

  // Makes way for a message.
  static void clear_line();

 private:
  void draw() const;

  std::string title_;
  std::string detail_;
  std::vector<std::string> lines_;
  bool is_shown_ = false;
};

}  // namespace kernelcraft
