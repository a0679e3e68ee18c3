#include "markdown.hpp"

#include <cctype>
#include <regex>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

std::vector<std::string> captures(const std::string& line, const std::regex& pattern) {
  return {std::sregex_token_iterator(line.begin(), line.end(), pattern, 1), {}};
}

void add_heading(Page& page, const std::string& heading) {
  static const std::regex kLinkTarget(R"(\]\([^)]*\))");
  std::string anchor;
  for (const unsigned char letter : std::regex_replace(heading, kLinkTarget, "")) {
    if (letter == ' ') anchor += '-';
    if (std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter >= 0x80) {
      anchor += static_cast<char>(std::tolower(letter));
    }
  }
  std::string unique = anchor;
  for (int repeat = 1; !page.anchors.insert(unique).second; ++repeat) {
    unique = anchor + "-" + std::to_string(repeat);
  }
}

void add_prose(Page& page, const std::string& line, int number) {
  static const std::regex kHeading(R"(^#{1,6} +(.*))");
  static const std::regex kCode("`[^`]*`");
  static const std::regex kLink(R"re((?:\]\(|\b(?:src|href)="|^\[[^\]^]+\]: +)([^)"\s]+))re");
  static const std::regex kNamedAnchor(R"re(<a (?:id|name)="([^"]+)")re");
  static const std::regex kOtherSite("^[a-z]+:");

  for (const std::string& heading : captures(line, kHeading)) add_heading(page, heading);
  const std::string prose = std::regex_replace(line, kCode, "");
  for (const std::string& anchor : captures(prose, kNamedAnchor)) page.anchors.insert(anchor);
  for (const std::string& target : captures(prose, kLink)) {
    if (std::regex_search(target, kOtherSite)) continue;
    page.links.push_back({number, replace_all(target, "%20", " ")});
  }
}

}  // namespace

Page parse_page(std::string_view text) {
  Page page;
  std::string_view open_fence;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    const std::string_view trimmed = trim(line);
    if (trimmed.starts_with("```")) {
      open_fence = open_fence.empty() ? trimmed : "";
      if (open_fence == "```cuda") page.cuda += "#line " + std::to_string(number + 1) + "\n";
    } else if (open_fence == "```cuda") {
      page.cuda.append(line).append("\n");
    } else if (open_fence.empty()) {
      add_prose(page, std::string(trimmed), number);
    }
  }
  return page;
}

}  // namespace kernelcraft
