// FFmpeg is the judge of the pictures.

#include "harness/gif.hpp"

#include "base/process.hpp"
#include "harness/values.hpp"
#include "helpers.hpp"

namespace kernelcraft {
namespace {

TEST_CASE("FFmpeg reads back every pixel of an animation") {
  if (!run({.arguments = {"sh", "-c", "command -v ffmpeg"}}).succeeded()) SKIP("It needs FFmpeg.");
  Palette palette;
  for (std::size_t i = 0; i < palette.size(); ++i) {
    palette.at(i) = {std::uint8_t(i), std::uint8_t(255 - i), std::uint8_t(7 * i)};
  }

  // Noise fills the table of codes many times. With 255 pixels, it widens just before the end.
  for (const auto& [width, height] : {std::pair(1, 1), {255, 1}, {256, 1}, {301, 203}}) {
    Gif gif(width, height, palette);
    std::string expected;
    for (const unsigned colours : {256, 3, 1}) {
      std::vector<std::uint8_t> pixels(static_cast<std::size_t>(width) * height);
      for (std::size_t i = 0; i < pixels.size(); ++i) {
        pixels[i] = (height == 1 ? i : random_bits(colours, i)) % colours;
        const Colour& colour = palette.at(pixels[i]);
        expected += {char(colour.red), char(colour.green), char(colour.blue)};
      }
      gif.add_frame(pixels);
    }
    const TempDir folder;
    gif.save(folder.path() / "film.gif");
    const Exit exit =
        run({.arguments = {"ffmpeg", "-v", "error", "-i", "film.gif", "-pix_fmt", "rgb24", "-vsync",
                           "passthrough", "-f", "rawvideo", "film.rgb"},
             .directory = folder.path()});
    CAPTURE(width, height, exit.output);
    REQUIRE(exit.output.empty());
    CHECK((read_file(folder.path() / "film.rgb") == expected));
  }
}

TEST_CASE("a picture of an impossible size is refused") {
  CHECK_THAT(error_of([] { Gif(70000, 1, {}); }), says("1 to 65535"));
  CHECK_THAT(error_of([] { Gif(2, 2, {}).add_frame({}); }), says("cannot have 0 pixels"));
}

}  // namespace
}  // namespace kernelcraft
