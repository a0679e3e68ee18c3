#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

struct Link {
  int line = 0;
  std::string target;
};

// What the tests need to know of a Markdown page.
struct Page {
  std::vector<Link> links;        // images too, but none to other sites
  std::set<std::string> anchors;  // as GitHub names them
  std::string cuda;               // every ```cuda block, with #line marks that lead back here
};

Page parse_page(std::string_view text);

}  // namespace kernelcraft
