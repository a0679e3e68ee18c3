// What an exercise's compute capability means for the compiler, the GPU and the simulator.

#include "base/cancel.hpp"
#include "helpers.hpp"
#include "judge/compile/newer_features.hpp"
#include "judge/compile/nvcc_calls.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/gpu_turn.hpp"
#include "judge/run/simulator.hpp"
#include "model/messages.hpp"

namespace kernelcraft {
namespace {

constexpr Capability kFromHopper{90};
constexpr Capability kHopperAlone{90, true};

Course built_for(std::vector<int> architectures) {
  Course course;
  course.architectures = std::move(architectures);
  return course;
}

void write_script(const fs::path& file, const std::string& body) {
  write_file(file, "#!/bin/sh\n" + body + "\n");
  fs::permissions(file, fs::perms::owner_all);
}

TEST_CASE("a capability is read as it is written, and reaches the test process") {
  CHECK(parse_capability("12.0") == Capability{120});
  CHECK(parse_capability("9.0a") == kHopperAlone);
  CHECK(text_of(kHopperAlone) == "9.0a");
  for (const char* text : {"", "90", "9.00", "9.0f", "9.0aa", "8.0a", "09.0"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_capability(text));
  }
  Plan plan;
  plan.capability = kHopperAlone;
  CHECK(decode_plan(encode(plan)).capability == kHopperAlone);
}

TEST_CASE("a later GPU will do, unless the capability is exact") {
  CHECK_FALSE(shortfall(75, {}));
  CHECK_FALSE(shortfall(120, kFromHopper));
  CHECK_FALSE(shortfall(90, kHopperAlone));
  CHECK(shortfall(89, kFromHopper) == "has compute capability 8.9, and this exercise needs 9.0");
  CHECK(shortfall(89, kHopperAlone));
  CHECK(shortfall(100, kHopperAlone) ==
        "has compute capability 10.0, and this exercise uses instructions that exist only in 9.0");
}

TEST_CASE("an exact capability is the only target, whatever the machine has") {
  const auto call_for = [](const Course& course, Capability needed) {
    return join(nvcc_calls(course.from_capability(needed), {"a.cu", "out", {}}).front(), " ");
  };
  for (const Course& course : {built_for({75}), built_for({90}), built_for({86, 120})}) {
    CHECK(call_for(course, kHopperAlone) ==
          "-gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90a,code=compute_90a "
          "a.cu -o out");
  }
  CHECK_THAT(call_for(built_for({86, 120}), kFromHopper), says("code=sm_120 ") && !says("_86"));
  CHECK_THAT(call_for(built_for({86}), kFromHopper), says("code=sm_90 "));
}

TEST_CASE("the simulator presents a GPU that the exercise can use") {
  const auto presented = [](int architecture, Capability needed) {
    return simulator_environment(built_for({architecture}), 0, "", needed)["KERNELCRAFT_SIM_CC"];
  };
  CHECK(presented(86, kFromHopper) == "90");
  CHECK(presented(120, kFromHopper).empty());
  CHECK(presented(120, kHopperAlone) == "90");
}

TEST_CASE("a feature that an old GPU lacks is named as the compiler names it") {
  CHECK(feature_missed_in("ptxas a.ptx, line 52; error   : Feature 'cp.async' requires .target "
                          "sm_80 or higher\nptxas fatal   : Ptx assembly aborted") == "cp.async");
  CHECK(feature_missed_in("a.cu:3: error: identifier \"__reduce_min_sync\" is undefined") ==
        "__reduce_min_sync");
  CHECK(feature_missed_in("error : Feature '.m16n8k16' requires") ==
        "an instruction with .m16n8k16");
  CHECK(feature_missed_in("error: __cluster_dims__ is not supported for") == "__cluster_dims__");
  CHECK_THAT(feature_missed_in("a.cu:9: error: incomplete type is not allowed"),
             says("incomplete type is not allowed"));
}

TEST_CASE("the probe is told what is needed, and of which GPU") {
  const TempDir build;
  Course course;
  course.build_dir = build.path();
  course.ninja = "true";
  write_script(build.path() / "gpu-probe", "echo \"$* on $CUDA_VISIBLE_DEVICES\"; exit 77");
  CHECK(why_no_gpu(course, kHopperAlone, "3") == "9.0a on 3");
  CHECK(why_no_gpu(course, {}, "0") == "on 0");
}

TEST_CASE("tests take turns on one GPU under any of its numbers, and not on two GPUs") {
  const TempDir build;
  Course course;
  course.build_dir = build.path();
  write_script(build.path() / "gpu-probe", "echo \"$0\" $((CUDA_VISIBLE_DEVICES % 2)) | cksum");
  const auto on = [](const char* gpu) {
    return Command{.arguments = {"true"}, .environment = {{"CUDA_VISIBLE_DEVICES", gpu}}};
  };
  const auto start = [] { return Exit(); };
  in_gpu_turn(course, on("2"), start);  // from now on, only a wait can be cancelled
  in_gpu_turn(course, on("0"), [&] {
    CHECK(in_gpu_turn(course, on("1"), start).succeeded());
    const CancelWhen at_once([] { return true; });
    CHECK_THROWS_AS(in_gpu_turn(course, on("2"), start), Cancelled);
    return Exit();
  });
  const CancelWhen at_once([] { return true; });
  CHECK_NOTHROW(in_gpu_turn(course, on("2"), start));
}

TEST_CASE("only what tools/fetch knows is asked of it") {
  const TempDir root;
  Course course;
  course.root = course.cuda_include_dir = course.vendor_prefix = root.path();
  write_script(root.path() / "tools/fetch", "mkdir -p \"$3/include\"; touch \"$3/include/$1.h\"");
  CHECK_FALSE(obtain(course, "cusparse"));
  CHECK_THAT(obtain(course, "cudnn").value_or(""), says("lacks cudnn") && says("Install"));
  CHECK_FALSE(fs::exists(root.path() / "include/cudnn.h"));
  write_file(root.path() / "cusolverDn.h", "");
  CHECK_FALSE(obtain(course, "cusolver"));
}

}  // namespace
}  // namespace kernelcraft
