// Which lane touched which sector or bank, in the costliest request of each kind.

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "learner/report/drawing.hpp"
#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

constexpr std::uint64_t kWordBytes = 4;
constexpr std::uint64_t kSectorWords = 8;
constexpr std::uint64_t kBanks = 32;
constexpr std::uint64_t kWidestAccess = 32;  // bytes
constexpr double kCellWidth = 25;

using Lanes = std::vector<std::size_t>;
using LanesByWord = std::map<std::uint64_t, Lanes>;

LanesByWord words_of(const WarpRequest& request, std::size_t first_lane, std::size_t lanes) {
  LanesByWord words;
  for (std::size_t lane = first_lane; lane < std::min(first_lane + lanes, request.addresses.size());
       ++lane) {
    const std::optional<std::uint64_t>& address = request.addresses[lane];
    for (std::uint64_t byte = 0; address && byte < std::min(request.bytes, kWidestAccess);
         byte += kWordBytes) {
      words[(*address + byte) / kWordBytes].push_back(lane);
    }
  }
  return words;
}

void draw_word(Drawing& drawing, Point corner, double height, const Lanes& lanes) {
  drawing.box(corner, {kCellWidth, height}, "word",
              fmt::format("{} {}", lanes.size() == 1 ? "lane" : "lanes", fmt::join(lanes, ", ")));
  drawing.text({corner.x + kCellWidth / 2, corner.y + height / 2},
               fmt::format("{}{}", lanes.front(), lanes.size() > 1 ? "+" : ""), "middle lane");
}

Html draw_sectors(const WarpRequest& request, const std::string& description) {
  constexpr std::size_t kAcross = 4;
  constexpr Point kSector{kSectorWords * kCellWidth, 20};
  constexpr Point kStep{kSector.x + 16, 42};
  const LanesByWord words = words_of(request, 0, request.addresses.size());

  Drawing drawing;
  std::map<std::uint64_t, Point> corners;
  for (const auto& [word, lanes] : words) {
    const std::uint64_t sector = word / kSectorWords;
    if (!corners.contains(sector)) {
      const std::size_t row = corners.size() / kAcross;
      const Point corner{1 + kStep.x * static_cast<double>(corners.size() % kAcross),
                         16 + kStep.y * static_cast<double>(row)};
      corners[sector] = corner;
      const std::uint64_t offset = (sector - corners.begin()->first) * kSectorWords * kWordBytes;
      drawing.text({corner.x, corner.y - 8}, "byte " + grouped(offset), "faint");
      drawing.box(corner, kSector, "sector");
    }
    const Point corner = corners[sector];
    draw_word(drawing, {corner.x + kCellWidth * static_cast<double>(word % kSectorWords), corner.y},
              kSector.y, lanes);
  }
  const std::size_t rows = (corners.size() + kAcross - 1) / kAcross;
  return drawing.finish({kAcross * kStep.x, kStep.y * static_cast<double>(rows)}, description);
}

Html draw_banks(const WarpRequest& request, const std::string& description) {
  constexpr Point kOrigin{56, 20};
  constexpr double kHeight = 16;
  const auto corner_of = [&](std::uint64_t bank, std::size_t pass) {
    return Point{kOrigin.x + kCellWidth * static_cast<double>(bank),
                 kOrigin.y + kHeight * static_cast<double>(pass)};
  };

  Drawing drawing;
  drawing.text({kOrigin.x - 6, 9}, "bank", "end faint");
  for (std::uint64_t bank = 0; bank < kBanks; ++bank) {
    drawing.text({corner_of(bank, 0).x + kCellWidth / 2, 9}, std::to_string(bank), "middle faint");
  }
  std::size_t passes = 0;
  const std::size_t together = std::max<std::size_t>(request.lanes_together, 1);
  for (std::size_t first = 0; first < request.addresses.size(); first += together) {
    // Lanes that are served later start at a new pass, whichever banks are still free.
    std::vector<std::size_t> next_pass(kBanks, passes);
    for (const auto& [word, lanes] : words_of(request, first, together)) {
      const std::size_t pass = next_pass[word % kBanks]++;
      if (pass == passes) {
        drawing.box(corner_of(0, pass), {kBanks * kCellWidth, kHeight}, "sector");
        drawing.text({kOrigin.x - 6, corner_of(0, pass).y + kHeight / 2},
                     fmt::format("pass {}", ++passes), "end faint");
      }
      draw_word(drawing, corner_of(word % kBanks, pass), kHeight, lanes);
    }
  }
  const Point end = corner_of(kBanks, passes);
  return drawing.finish({end.x + 2, end.y + 2}, description);
}

const Traffic& traffic_of(const Counts& counts, const WarpRequest& request) {
  if (request.is_shared) return request.is_store ? counts.shared_stores : counts.shared_loads;
  return request.is_store ? counts.global_stores : counts.global_loads;
}

Html picture(const SimReport::Line& line, const WarpRequest& request) {
  const auto lanes =
      std::ranges::count_if(request.addresses, [](const auto& each) { return each.has_value(); });
  const std::string summary = fmt::format(
      "{} {} {} memory: {} of {} each, in {}", line.place,
      request.is_store ? "stores to" : "loads from", request.is_shared ? "shared" : "global",
      counted(lanes, "lane"), counted(request.bytes, "byte"),
      counted(request.cost, request.is_shared ? "pass" : "sector"));
  const char* caption = request.is_shared
                            ? "A bank serves one word in a pass, so lanes that want different "
                              "words of one bank wait for each other."
                            : "Each box is a sector, which moves as a whole. Its empty part was "
                              "moved for nothing, unless another request finds it in a cache.";
  const Html drawn =
      request.is_shared ? draw_banks(request, summary) : draw_sectors(request, summary);
  return folded(summary, Html::element("figure", drawn + Html::element("figcaption", caption)),
                true);
}

}  // namespace

Html lane_pictures(const Observation& observation) {
  struct Choice {
    std::pair<double, std::uint64_t> waste_and_cost{-1, 0};
    const SimReport::Line* line = nullptr;
    const WarpRequest* request = nullptr;
  };
  std::map<std::pair<bool, bool>, Choice> by_kind;
  for (const SimReport::Line& line : observation.lines) {
    for (const WarpRequest& request : line.costliest) {
      const Traffic& traffic = traffic_of(line.counts, request);
      const Choice choice{
          {static_cast<double>(traffic.cost) - static_cast<double>(traffic.ideal_cost),
           traffic.cost},
          &line,
          &request};
      Choice& best = by_kind[{request.is_shared, request.is_store}];
      if (best.line == nullptr || choice.waste_and_cost > best.waste_and_cost) best = choice;
    }
  }
  if (by_kind.empty()) return {};
  Html html = remark(
      "For each kind of access, the costliest request of the line that wastes the most, from the "
      "simulator. "
      "A cell is a word of 4 bytes, with the lane that wanted it. A plus means that further lanes "
      "share it.");
  for (const auto& [kind, choice] : by_kind) html += picture(*choice.line, *choice.request);
  return html;
}

}  // namespace kernelcraft::page
