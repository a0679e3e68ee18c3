// The simulator's stand-ins for cuBLAS and cuRAND, for programs and for answers.

#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/answer.hpp"
#include "judge/compile/program.hpp"
#include "judge/compile/vendor.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/simulator.hpp"

namespace kernelcraft {
namespace {

Course course_with(const std::vector<std::string>& libraries) {
  Course course = Course::in(kBuildDir);
  for (const std::string& library : libraries) {
    if (!is_installed(course, library)) SKIP("The toolkit here lacks " + library);
  }
  return course;
}

TEST_CASE("calls of cuBLAS and cuRAND are computed, labelled and checked") {
  const Course course = course_with({"cublas", "curand"});
  const Compilation program =
      compile_program(course, {{kSourceDir / "tests/sim/programs/closed_libraries.cu"}});
  CAPTURE(program.diagnostics);
  REQUIRE(program.succeeded);
  build_stand_ins(course, program);
  const auto report_of = [&](const std::string& scenario) {
    const auto [exit, report] = simulate(course, {.arguments = {program.output(), scenario}}, 0);
    CAPTURE(scenario, exit.output);
    CHECK(exit.succeeded());
    return report.value_or(SimReport{});
  };

  for (const auto& [scenario, label] : std::map<std::string, std::string>{
           {"gemm_in_every_orientation", "on the host with a stand-in"},
           {"batches_and_mixed_types", "on the host with a stand-in"},
           {"vectors_with_steps", "on the host with a stand-in"},
           {"in_stream_order_and_captured", "on the host with a stand-in"},
           {"random_numbers", "differ from those that a GPU gives"}}) {
    const SimReport report = report_of(scenario);
    CAPTURE(scenario, report.findings, report.unsupported);
    CHECK((report.findings.empty() && report.unsupported.empty()));
    CHECK_THAT(join(report.notes, "\n"), says(label));
  }
  CHECK(report_of("refused_arguments").unsupported.empty());

  for (const auto& [scenario, words] : std::map<std::string, std::string>{
           {"matrix_too_small",
            "cublasSgemm reads A, which by the call's arguments spans 32 bytes"},
           {"adds_to_unwritten", "cublasSaxpy reads y[0], which was never written"},
           {"vector_on_host", "cublasSaxpy reads x on the device, but it lies in host memory"},
           {"input_from_other_stream", "in another stream reads"},
           {"result_read_too_soon", "cublasSaxpy writes"},
           {"bytes_for_count", "curandGenerateUniform writes its output"}}) {
    const SimReport report = report_of(scenario);
    CAPTURE(scenario);
    CHECK_THAT(join(report.findings, "\n"), says(words) && says("closed_libraries.cu:"));
  }
  CHECK_THAT(join(report_of("other_function").unsupported, "\n"), says("cublasSscal"));
}

TEST_CASE("an answer may call cuBLAS on the simulator if its exercise lists it") {
  const Course course = course_with({"cublas"});
  Exercise exercise = find_exercise(kSourceDir, "vector-add");
  exercise.libraries = {"cublas"};
  exercise.is_host_only = true;
  const TempDir folder;
  const auto verdict = [&](const std::string& calls) {
    write_file(folder.path() / "answer.cu", R"(
      #include <cublas_v2.h>
      void vector_add(const float* a, const float* b, float* out, size_t n, cudaStream_t stream) {
        static cublasHandle_t handle = nullptr;
        if (!handle) cublasCreate(&handle);
        const float one = 1;
        cudaMemcpyAsync(out, b, n * sizeof(float), cudaMemcpyDeviceToDevice, stream);
      )" + calls + "}\n");
    const Answer answer = compile_answer(course, exercise, folder.path() / "answer.cu");
    return judge_fully(course, exercise, answer, Backend::sim, {.only_case = "adds short vectors"});
  };
  const std::string in_stream = "cublasSetStream(handle, stream);";
  const std::string sum = "cublasSaxpy_64(handle, n, &one, a, 1, out, 1);";

  CHECK(verdict(in_stream + sum).status() == Status::passed);
  const Result unordered = verdict(sum);
  std::string messages;
  for (const Check& check : unordered.checks) messages += check.message;
  CHECK(unordered.status() == Status::failed);
  CHECK_THAT(messages, says("cublasSaxpy"));
  CHECK(verdict(in_stream + "cublasSscal(handle, n, &one, out, 1);" + sum).status() ==
        Status::skipped);
}

}  // namespace
}  // namespace kernelcraft
