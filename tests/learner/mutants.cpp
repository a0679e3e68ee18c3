// The mutation operators, the names of mutants, and what their fates mean.

#include "learner/selftest/mutants.hpp"

#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "learner/selftest/code_digest.hpp"
#include "learner/selftest/mutant_report.hpp"

namespace kernelcraft {
namespace {

using Texts = std::vector<std::string>;

const Base kBase{"solution", "sum.cu"};

std::string kernel(const std::string& body) { return "__global__ void k() {\n" + body + "\n}"; }

// What the operator makes of a kernel's body.
Texts made(std::string_view by, const std::string& body) {
  Texts bodies;
  for (const Mutant& mutant : mutants_of(kBase, kernel(body))) {
    if (mutant.made_by->name != by) continue;
    const std::size_t start = mutant.text.find('\n') + 1;
    bodies.push_back(mutant.text.substr(start, mutant.text.size() - start - 2));
  }
  return bodies;
}

TEST_CASE("mutants lose a barrier, a fence, a wait or a memset") {
  CHECK(made("drop-barrier", "a; __syncthreads(); b;") == Texts{"a;  b;"});
  CHECK(made("drop-barrier", "if (a) cg::this_grid().sync(); b;") == Texts{"if (a) {} b;"});
  CHECK(made("drop-barrier", "a = __syncthreads_or(b); void sync();").empty());
  CHECK(made("drop-fence", R"(asm volatile("fence.proxy.async;" ::: "memory");)") == Texts{""});
  CHECK(made("drop-fence", "__threadfence();") == Texts{""});
  CHECK(made("drop-wait", "wait_group<1>(); a;") == Texts{" a;"});
  CHECK(made("drop-wait", "do { f = *p; } while (!f);") == Texts{"do { f = *p; } while (false);"});
  CHECK(made("drop-wait", "while (*p == 0) {} while (a) b();") ==
        Texts{"while (false) {} while (a) b();"});
  CHECK(made("drop-wait", "return cudaStreamSynchronize(s);") == Texts{"return cudaSuccess;"});
  CHECK(made("drop-memset", "cudaMemsetAsync(p, 0, f(n), s);") == Texts{""});
}

TEST_CASE("mutants have weaker atomics, other streams and other masks") {
  CHECK(made("weaken-scope", "__threadfence();") == Texts{"__threadfence_block();"});
  CHECK(made("weaken-scope", "cluster.sync(); block.sync();") ==
        Texts{"__syncthreads(); block.sync();"});
  CHECK(made("weaken-scope", "atomicAdd(p, 1);") == Texts{"atomicAdd_block(p, 1);"});
  CHECK(made("weaken-scope", "__shared__ int s[4]; atomicAdd(&s[0], 1);").empty());
  CHECK(made("weaken-order", "a.load(memory_order_acquire);") ==
        Texts{"a.load(memory_order_relaxed);"});
  CHECK(made("drop-volatile", "volatile int* p; asm volatile(x);") ==
        Texts{" int* p; asm volatile(x);"});
  CHECK_THAT(made("drop-atomic", "atomicMax(p, 1);").at(0), says("*at = max(old, value);"));
  CHECK_THAT(made("split-atomic", "atomicAdd(p, 1);").at(0), says("atomicExch(at, old + value);"));
  CHECK(made("split-atomic", "a.fetch_add(n, o);") == Texts{"a.store(a.load() + n, o);"});
  CHECK(made("default-stream", "f<2><<<g(1, 2), b, 0, s>>>(); f<<<g, b>>>();") ==
        Texts{"f<2><<<g(1, 2), b, 0, 0>>>(); f<<<g, b>>>();"});
  CHECK(made("default-stream", "cudaGraphLaunch(g, s[1]);") == Texts{"cudaGraphLaunch(g, 0);"});
  CHECK(made("change-mask", "__any_sync(kAll, a);") == Texts{"__any_sync(0xFFFF, a);"});
  CHECK(made("change-mask", "__any_sync(peers, a);") == Texts{"__any_sync(0xFFFFFFFF, a);"});
}

TEST_CASE("mutants have other bounds, sizes and indices") {
  CHECK(made("move-bound", "if (i<n) f<int>(a << 1);") == Texts{"if (i<=n) f<int>(a << 1);"});
  CHECK(made("move-bound", "a = i >= n;") == Texts{"a = i > n;"});
  CHECK(made("drop-guard", "if (i >= n) return;") == Texts{"if (false) return;"});
  CHECK(made("drop-guard", "if (i < n) { a; }") == Texts{"if (true) { a; }"});
  CHECK(made("drop-guard", "if (i < n) a; else b; if (lane == 0) c;").empty());
  CHECK(made("round-down", "a = (n + b - 1) / b;") == Texts{"a = (n) / b;"});
  CHECK(made("round-down", "a = (n + 7) / 8 + (n + 4) / 8;") ==
        Texts{"a = (n) / 8 + (n + 4) / 8;"});
  CHECK(made("narrow-index", "std::size_t i = blockIdx.x;") == Texts{"int i = blockIdx.x;"});
  CHECK(made("narrow-index", "int i = blockIdx.x; int j = 0;") ==
        Texts{"short i = blockIdx.x; int j = 0;"});
  CHECK(made("drop-sizeof", "f(n * sizeof(int));") == Texts{"f(n);"});
  CHECK(made("swap-axis", "a = blockIdx.y + b.y;") == Texts{"a = blockIdx.x + b.y;"});
  CHECK(made("flip-test", "a = b == c;") == Texts{"a = b != c;"});
  CHECK(made("drop-option", "// nvcc: -G\na;") == Texts{"\na;"});
}

TEST_CASE("comments, strings and macros are never mutated, and broken code does no harm") {
  CHECK(mutants_of(kBase, kernel("// i < n\n/* __syncthreads(); */ f(\"\\\" i < n\", '<', 1'000);\n"
                                 "g(R\"x(\n)\" i < n;)x\");\n#define A \\\n i < n\n"))
            .empty());
  const std::string whole =
      kernel("if (i < (n + 7) / 8 * sizeof(a)) f<<<1, 2, 0, s>>>(a.b().sync());");
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_NOTHROW(mutants_of(kBase, whole.substr(0, length)));
    CHECK_NOTHROW(mutants_of(kBase, std::string(whole).erase(length, 1)));
  }
}

TEST_CASE("a mutant's edit is unique, and its label outlives edits elsewhere") {
  const std::string source = kernel("a;\n__syncthreads();\nb;\n__syncthreads();");
  const std::vector<Mutant> before = mutants_of(kBase, source);
  REQUIRE(before.size() == 2);
  CHECK(before[1].label == "solution: k: drop-barrier: __syncthreads() #2");
  CHECK(before[1].line == 5);
  for (const Mutant& mutant : before) {
    CHECK(replace_all(source, mutant.edit.find, mutant.edit.replace) == mutant.text);
  }
  const std::vector<Mutant> after =
      mutants_of(kBase, "namespace n { void f() { __syncthreads(); } }\n" +
                            replace_all(source, "b;", "c; // d"));
  CHECK(after.at(0).label == "solution: f: drop-barrier: __syncthreads()");
  CHECK(after.at(2).label == before[1].label);
  CHECK(rank_of(after[2], "") == rank_of(before[1], ""));
}

TEST_CASE("a mutant is the same code only if neither its PTX nor its host code has changed") {
  const auto digest = [](const std::string& on_device, const std::string& on_host) {
    const TempDir folder;
    write_file(folder.path() / "sum.cu", "__global__ void k(int* p) { *p = " + on_device +
                                             "; }\nint f() { return " + on_host + "; }\n");
    return code_digest(compile_module(Course::in(kBuildDir),
                                      find_exercise(kSourceDir, "vector-add"),
                                      folder.path() / "sum.cu"))
        .value();
  };
  const std::uint64_t original = digest("2", "2");
  CHECK(digest("\n1 + 1", "4 / 2") == original);
  CHECK(digest("3", "2") != original);
  CHECK(digest("2", "3") != original);
}

TEST_CASE("a survivor needs a reason, a killed mutant must have none, and neither is miscounted") {
  const Mutant mutant = mutants_of(kBase, kernel("__syncthreads();")).at(0);
  const TestOutcome survivor = test_outcome_for(mutant, {Fate::passed}, {});
  CHECK(survivor.status == Status::failed);
  CHECK_THAT(survivor.detail, says(as_toml(mutant.edit)) && says(mutant.label));
  CHECK(test_outcome_for(mutant, {Fate::passed}, "Harmless.").status == Status::passed);
  CHECK(test_outcome_for(mutant, {Fate::too_slow}, {}).status == Status::passed);
  CHECK(test_outcome_for(mutant, {Fate::killed}, "Harmless.").status == Status::failed);
  CHECK(test_outcome_for(mutant, {Fate::not_compiled}, {}).status == Status::skipped);

  MutantCounts counts;
  counts.add(mutant, Fate::not_compiled, false);
  for (int i = 0; i < 2; ++i) counts.add(mutant, Fate::passed, true);
  for (int i = 0; i < 3; ++i) counts.add(mutant, Fate::passed, false);
  std::string table = counts.table();
  while (contains(table, "  ")) table = replace_all(table, "  ", " ");
  CHECK_THAT(
      table,
      says("made not compiled killed killed as slow same code equivalent undecided surviving") &&
          says("total 6 1 0 0 0 2 0 3"));
}

}  // namespace
}  // namespace kernelcraft
