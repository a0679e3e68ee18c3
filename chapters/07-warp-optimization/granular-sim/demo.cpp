// Throws a ball of grains through a wall of grains, and writes the crash as an animation.

#include "harness/demo.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>
#include <future>
#include <numbers>

#include <fmt/format.h>

#include "../support/ball_picture.hpp"
#include "../support/draw.hpp"
#include "api.hpp"
#include "base/error.hpp"
#include "fixtures.hpp"
#include "harness/allocation.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

const Entry<decltype(simulate_grains)> kSimulateGrains{"simulate_grains"};

using Paint = BallPicture::Paint;

struct Options {
  std::string path = "granular-sim.gif";
  int grains = is_simulated() ? 160 : 1 << 20;
  int frames = is_simulated() ? 40 : 75;
  int speed = 45;
};

int number_for(const std::string& option, const std::string& text, int lowest, int highest) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < lowest ||
      value > highest) {
    throw CourseError(fmt::format("{} takes a whole number from {} to {}, and not '{}'.", option,
                                  lowest, highest, text));
  }
  return value;
}

Options parse(const std::vector<std::string>& arguments) {
  Options options;
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    const std::string& option = arguments[i];
    if (option != "--grains" && option != "--frames" && option != "--speed" && option != "--out") {
      throw CourseError(fmt::format(
          "The demo has no option '{}'. It takes --grains N, --frames N, --speed N and --out FILE.",
          option));
    }
    if (i + 1 == arguments.size()) throw CourseError(fmt::format("{} needs a value.", option));
    const std::string& value = arguments[i + 1];
    if (option == "--grains") options.grains = number_for(option, value, 32, 1 << 22);
    if (option == "--frames") options.frames = number_for(option, value, 1, 1000);
    if (option == "--speed") options.speed = number_for(option, value, 1, 60);
    if (option == "--out") options.path = value;
  }
  return options;
}

struct Crash {
  double scale = 0;  // 1 for a million grains
  std::vector<float3> positions;
  std::vector<float3> velocities;
  std::vector<Paint> paints;
};

// The `count` innermost sites of a stack of oranges with gaps. `outness` is 1 on a shape of about
// the right size, which lies within `bound` of the origin.
template <class Outness>
std::vector<ExactVector> fill_shape(int count, ExactVector bound, const Outness& outness,
                                    Draw& draw) {
  constexpr double kStep = kDiameter / std::numbers::sqrt2;
  const auto steps = [](double length) { return static_cast<int>(1.15 * length / kStep) + 3; };
  std::vector<ExactVector> sites;
  for (int x = -steps(bound.x); x <= steps(bound.x); ++x) {
    for (int y = -steps(bound.y); y <= steps(bound.y); ++y) {
      for (int z = -steps(bound.z); z <= steps(bound.z); ++z) {
        if ((x + y + z) % 2 != 0 || draw.between(0, 1) > 0.77) continue;
        sites.push_back(ExactVector{1.0 * x, 1.0 * y, 1.0 * z} * kStep);
      }
    }
  }
  std::vector<double> ranks(sites.size());
  std::ranges::transform(sites, ranks.begin(), outness);
  std::ranges::nth_element(ranks, ranks.begin() + count);
  // The rest stay in the lattice's order, as a program would make them.
  std::erase_if(sites, [&](ExactVector site) { return outness(site) > ranks[count]; });
  sites.resize(count);
  return sites;
}

Crash set_up(int grains, float speed) {
  Crash crash;
  crash.scale = std::cbrt(grains / 1e6);
  Draw draw(1);
  const auto add = [&](ExactVector position, float3 velocity, Paint paint) {
    crash.positions.push_back((position + draw.within(2e-4)).rounded());
    crash.velocities.push_back(velocity);
    crash.paints.push_back(paint);
  };

  const ExactVector half = ExactVector{3.5, 12, 18} * crash.scale;
  const auto box = [&](ExactVector p) {
    return std::max({std::abs(p.x) / half.x, std::abs(p.y) / half.y, std::abs(p.z) / half.z});
  };
  const std::vector<ExactVector> wall = fill_shape(grains - grains / 5, half, box, draw);
  const double lift = -std::ranges::min(wall, {}, &ExactVector::y).y;
  for (const ExactVector site : wall) {
    constexpr std::array kStripes{Paint::rust, Paint::clay, Paint::sand};
    const auto stripe = static_cast<std::size_t>((site.y + lift) / half.y * 4.4);
    add(site + ExactVector{0, lift, 0}, {0, 0, 0}, kStripes.at(stripe % kStripes.size()));
  }

  const double radius = 7.1 * crash.scale;
  const auto sphere = [&](ExactVector p) { return p.length() / radius; };
  const ExactVector start{-half.x - 1.6 * radius - 2 * kDiameter, 1.2 * half.y, 0};
  for (const ExactVector site : fill_shape(grains / 5, {radius, radius, radius}, sphere, draw)) {
    add(start + site, {speed, 0, 0}, Paint::blue);
  }
  return crash;
}

template <class T>
struct DeviceArray : Allocation {
  explicit DeviceArray(std::size_t count) : Allocation(Memory::device, count * sizeof(T)) {}
  T* get() const { return reinterpret_cast<T*>(data()); }
  void copy_from(const DeviceArray& other) {
    require_cuda(cudaMemcpy(data(), other.data(), size(), cudaMemcpyDeviceToDevice), "copy grains");
  }
};

HashGrid grid_size_for(int grains) {
  const auto side = static_cast<int>(std::bit_ceil(static_cast<unsigned>(2.4 * std::cbrt(grains))));
  return {{side, std::max(side / 4, 4), side}, nullptr, nullptr, nullptr, 0};
}

// Calls the answer in runs of substeps that are short enough to keep the promise of kMostTravel.
class Simulation {
 public:
  Simulation(const Implementation& answer, const Crash& crash)
      : simulate_(kSimulateGrains.in(answer)), n_(static_cast<int>(crash.positions.size())) {
    grid_.starts = starts_.get();
    grid_.ids = ids_.get();
    grid_.workspace = workspace_.get();
    positions_.write(0, std::as_bytes(std::span(crash.positions)));
    velocities_.write(0, std::as_bytes(std::span(crash.velocities)));
  }

  // False if a grain goes too far in even one substep, which no right answer lets it.
  bool advance(int substeps) {
    while (substeps > 0) {
      const int run = std::min(substeps, longest_run_);
      const float travel = try_run(run);
      if (travel <= kMostTravel) {
        substeps -= run;
      } else if (run == 1) {
        return false;
      } else {
        positions_.copy_from(old_positions_);
        velocities_.copy_from(old_velocities_);
      }
      const float fitting = 0.85F * kMostTravel / travel * static_cast<float>(run);
      longest_run_ = fitting >= 1 ? static_cast<int>(std::min(fitting, 64.0F)) : 1;
    }
    return true;
  }

  void fetch(std::vector<float3>& positions) const {
    positions_.read(0, std::as_writable_bytes(std::span(positions)));
  }
  double contacts() const { return contacts_per_grain(positions_.get(), n_, grid_, word_.get()); }
  int calls() const { return calls_; }
  double seconds_in_answer() const { return in_answer_.count(); }

 private:
  float try_run(int substeps) {
    old_positions_.copy_from(positions_);
    old_velocities_.copy_from(velocities_);
    require_cuda(cudaDeviceSynchronize(), "save the grains");
    const auto start = std::chrono::steady_clock::now();
    simulate_(positions_.get(), velocities_.get(), n_, substeps, grid_, scratch_.get(),
              gpu().stream);
    wait_for_answer();
    in_answer_ += std::chrono::steady_clock::now() - start;
    ++calls_;
    return furthest_travel(old_positions_.get(), positions_.get(), n_, word_.get());
  }

  decltype(simulate_grains)* simulate_;
  int n_;
  std::size_t count_ = n_;
  HashGrid grid_ = grid_size_for(n_);
  DeviceArray<float3> positions_{count_};
  DeviceArray<float3> velocities_{count_};
  DeviceArray<float3> old_positions_{count_};
  DeviceArray<float3> old_velocities_{count_};
  DeviceArray<int> starts_{static_cast<std::size_t>(grid_.cell_count()) + 1};
  DeviceArray<int> ids_{count_};
  DeviceArray<int> workspace_{count_ + grid_.scan_tiles()};
  DeviceArray<std::byte> scratch_{256 * count_ + 4096};
  DeviceArray<unsigned> word_{1};
  int longest_run_ = 1;
  int calls_ = 0;
  std::chrono::duration<double> in_answer_{0};
};

}  // namespace

int run_demo(const Implementation& answer, const std::vector<std::string>& arguments) {
  const Options options = parse(arguments);
  Crash crash = set_up(options.grains, static_cast<float>(options.speed));
  Simulation simulation(answer, crash);
  // A million grains play at their real speed. A smaller crash is over sooner, and is slowed down.
  const int substeps_per_frame = static_cast<int>(std::ceil(0.04 / kSubstep * crash.scale));
  const BallPicture empty(ExactVector{6, 9, 0} * crash.scale, 84 * crash.scale);

  Gif gif(BallPicture::kWidth, BallPicture::kHeight, BallPicture::palette());
  const auto draw_frame = [&] {
    BallPicture picture = empty;
    for (std::size_t i = 0; i < crash.positions.size(); ++i) {
      picture.draw(ExactVector::of(crash.positions[i]), kDiameter / 2, crash.paints[i]);
    }
    gif.add_frame(picture.pixels());
  };
  std::future<void> drawing;
  double contacts = 0;
  for (int frame = 1; frame <= options.frames; ++frame) {
    if (!simulation.advance(substeps_per_frame)) {
      fmt::print(stderr, "The grains flew apart in frame {}. Run ./course check granular-sim.\n",
                 frame);
      return 1;
    }
    contacts += simulation.contacts() / options.frames;
    if (drawing.valid()) drawing.get();
    simulation.fetch(crash.positions);
    drawing = std::async(std::launch::async, draw_frame);  // while the GPU does the next frame
  }
  drawing.get();
  gif.save(options.path);

  const int substeps = options.frames * substeps_per_frame;
  fmt::print("Wrote {}: {} frames of {} grains, each touching {:.1f} others on average.\n",
             options.path, options.frames, options.grains, contacts);
  fmt::print("That took {} substeps in {} calls", substeps, simulation.calls());
  if (is_simulated()) {
    fmt::print(". The simulator measures no speed.\n");
  } else {
    fmt::print(", at {:.0f} substeps a second inside your function, on {}.\n",
               substeps / simulation.seconds_in_answer(), gpu().name);
  }
  return 0;
}

}  // namespace kernelcraft
