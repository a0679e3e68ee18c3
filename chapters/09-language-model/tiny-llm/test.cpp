#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"
#include "harness/lifetime.hpp"
#include "harness/session.hpp"
#include "oracle.hpp"
#include "weights.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(create_decoder)> kCreate{"create_decoder"};
const Entry<decltype(generate)> kGenerate{"generate"};
const Entry<decltype(destroy_decoder)> kDestroy{"destroy_decoder"};

// Before each call, the test writes new tokens from `cached` up to `known`, unless the call
// `goes_on` from the token that the last one made.
struct Call {
  int cached, known, total;
  bool goes_on = false;

  int first_new() const { return goes_on ? known : cached; }
};

struct Options {
  int capacity = 64;
  int distinct_logits = 0;  // if not 0, the rows of the unembedding repeat after so many
  void (*adjust)(WeightArray&) = [](WeightArray&) {};
  Lifetime lifetime = Lifetime::one_call;
};

// States are then mostly positive, and meet weights that are mostly negative.
void lower_all_logits(WeightArray& array) {
  if (array.pointer == &Model::embedding) array.middle = 4;
  if (array.pointer == &Model::unembedding) array.middle = -0.1F;
}

// For a single step only. Between such scores of two keys, rounding could decide.
void raise_scores_and_gates(WeightArray& array) {
  if (array.pointer == &Model::qkv) array.spread *= 16;
  if (array.pointer == &Model::gate) array.spread *= 128;
}

std::string describe(const Model& model, const std::vector<Call>& calls) {
  std::string text =
      fmt::format("layers = {}, heads = {}, kv_heads = {}, mlp_width = {}, vocabulary = {}",
                  model.layers, model.heads, model.kv_heads, model.mlp_width, model.vocabulary);
  for (const Call& call : calls) {
    text += fmt::format(", generate({}, {}, {})", call.cached, call.known, call.total);
  }
  return text;
}

struct Conversation : Problem {
  Model on_device;
  Model on_host;
  std::vector<Call> calls;
  std::size_t capacity;
  std::deque<Bf16Given> weights;
  std::deque<std::vector<Bf16>> host_weights;
  Input<int> prompts;  // a row for each call
  Output<int> tokens{*this, "tokens", capacity};
  Output<float> logits{*this, "logits", std::size_t(on_host.vocabulary)};
  AnswerObject<Decoder> decoder;

  Conversation(const Model& model, std::vector<Call> script, Options options = {})
      : Problem(describe(model, script)),
        on_device(model),
        on_host(model),
        calls(std::move(script)),
        capacity(options.capacity),
        prompts(*this, "prompts", {calls.size(), capacity}, whole_numbers(0, model.vocabulary - 1)),
        decoder(options.lifetime) {
    for (WeightArray array : weight_arrays(model)) {
      options.adjust(array);
      std::vector<Bf16>& values = host_weights.emplace_back(
          random_weights(array, random_bits(random_number(), weights.size())));
      if (array.pointer == &Model::unembedding && options.distinct_logits != 0) {
        const std::size_t period = options.distinct_logits * array.cols;
        for (std::size_t i = period; i < values.size(); ++i) values[i] = values[i - period];
      }
      weights.emplace_back(*this, array.name, Shape{array.rows, array.cols}).assign(values);
      on_device.*array.pointer = weights.back().elements();
      on_host.*array.pointer = reinterpret_cast<const __nv_bfloat16*>(values.data());
    }
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    const auto create = [&] {
      return kCreate.in(answer)(on_device, {tokens.data(), logits.data(), int(capacity)});
    };
    const auto converse = [&](Decoder* made) {
      const int* prompt = prompts.data();
      for (const Call& each : calls) {
        const int first = each.first_new();
        cudaMemcpyAsync(tokens.data() + first, prompt + first, (each.known - first) * sizeof(int),
                        cudaMemcpyDeviceToDevice, stream);
        kGenerate.in(answer)(made, each.cached, each.known, each.total, stream);
        prompt += capacity;
      }
    };
    decoder.use(create, converse, kDestroy.in(answer));
  }

  // What each slot must hold in the end, or nothing where the answer chooses.
  std::vector<std::optional<int>> given_tokens() const {
    std::vector<std::optional<int>> given(capacity, Output<int>::poison());
    for (std::size_t row = 0; row < calls.size(); ++row) {
      const Call& each = calls[row];
      for (int i = each.first_new(); i < each.known; ++i) given[i] = prompts(row, i);
      for (int i = each.known; i < each.total; ++i) given[i].reset();
    }
    return given;
  }

  Fault misplaced_token(const std::vector<int>& text) const {
    const std::vector<std::optional<int>> given = given_tokens();
    // Under compute-sanitizer an output starts with whatever was there.
    const bool has_poison = session().plan.purpose != Purpose::sanitize;
    for (std::size_t i = 0; i < capacity; ++i) {
      if (!has_poison && given[i] == Output<int>::poison()) continue;
      if (given[i] && text[i] != given[i]) {
        return fmt::format("tokens[{}] was changed to {}. Write only from known up to total.", i,
                           text[i]);
      }
      if (given[i] || (text[i] >= 0 && text[i] < on_host.vocabulary)) continue;
      if (Output<int>::is_poison(text[i])) return fmt::format("tokens[{}] was never written.", i);
      return fmt::format("tokens[{}] is {}, which is not in the vocabulary.", i, text[i]);
    }
    return std::nullopt;
  }

  // The oracle follows the answer's own tokens, since two right answers may part at a near tie.
  Fault verify() const override {
    std::vector<int> text = tokens.values();
    if (Fault fault = misplaced_token(text)) return fault;
    text.resize(calls.back().total);
    const std::vector<std::optional<int>> given = given_tokens();
    const std::size_t first = std::ranges::find(given, std::optional<int>()) - given.begin();
    const Predictions right = predict(on_host, {text.data(), text.size() - 1}, first - 1);

    if (Fault fault = logits.compare([&](std::size_t token) {
          return Approximately{right.logits.back()[token], right.tolerance};
        })) {
      return fault;
    }
    for (std::size_t i = first; i < text.size(); ++i) {
      const std::vector<float>& row = right.logits[i - first];
      const auto best = std::ranges::max_element(row);
      if (given[i] || row[text[i]] >= *best - 2 * right.tolerance) continue;
      return fmt::format("tokens[{}] is {}, whose logit is {:.3f}. Token {} has {:.3f}.", i,
                         text[i], row[text[i]], best - row.begin(), *best);
    }
    const std::vector<float> found = logits.values();
    const auto own_best = std::ranges::max_element(found) - found.begin();
    if (text.back() == own_best) return decoder.leak();
    return fmt::format("the last token is {}, but the first of your largest logits is that of {}.",
                       text.back(), own_best);
  }

  // No sample of the blocks gives a result that could be compared.
  std::uint64_t simulated_steps() const override { return 200'000'000; }
};

Outcome few_enough(std::size_t found, std::size_t limit, const char* what, const char* advice) {
  if (found <= limit) return {};
  return {
      fmt::format("The call makes {} {}, and the limit is {}.\n{}", found, what, limit, advice)};
}

}  // namespace

TEST_CASE("predicts the token after the first", "[correctness]") {
  REQUIRE_THAT(answer_to(Conversation{shaped(1, 1, 1, 64, 50), {{0, 1, 2}}, {.capacity = 2}}),
               is_right());
}

TEST_CASE("continues a prompt with several layers and grouped heads", "[correctness]") {
  REQUIRE_THAT(answer_to(Conversation{shaped(2, 4, 2, 128, 101), {{0, 3, 5}}}), is_right());
}

TEST_CASE("uses the model's own epsilon and theta", "[correctness]") {
  Model model = shaped(1, 1, 1, 320, 3);
  model.norm_epsilon = 0.25F;
  model.rope_theta = 50;
  REQUIRE_THAT(answer_to(Conversation{model, {{0, 12, 36}}}), is_right());
  // Three logits could all be close by chance.
  model.vocabulary = 90;
  REQUIRE_THAT(answer_to(Conversation{model, {{0, 6, 7}}}), is_right());
}

TEST_CASE("chooses among logits that are all below zero", "[correctness]") {
  REQUIRE_THAT(
      answer_to(Conversation{shaped(1, 1, 1, 64, 50), {{0, 1, 2}}, {.adjust = lower_all_logits}}),
      is_right());
}

TEST_CASE("stays finite for scores and gates in the hundreds", "[correctness]") {
  REQUIRE_THAT(answer_to(Conversation{
                   shaped(1, 4, 4, 64, 50), {{0, 1, 2}}, {.adjust = raise_scores_and_gates}}),
               is_right());
}

TEST_CASE("goes on from where it stopped, or from an earlier token", "[correctness]") {
  const Model model = shaped(2, 1, 1, 64, 70);
  REQUIRE_THAT(answer_to(Conversation{model, {{0, 2, 3}, {2, 3, 5, true}, {4, 7, 8}}}), is_right());
  REQUIRE_THAT(answer_to(Conversation{model, {{0, 4, 7}, {1, 3, 5}}}), is_right());
}

TEST_CASE("takes the first of equal logits", "[correctness]") {
  REQUIRE_THAT(
      answer_to(Conversation{shaped(1, 1, 1, 64, 1200), {{0, 1, 2}}, {.distinct_logits = 37}}),
      is_right());
}

TEST_CASE("keeps two decoders apart", "[correctness]") {
  INFO("Another decoder is made and used in between. Keep what belongs to one in its Decoder.");
  const Options kept{.lifetime = Lifetime::whole_problem};
  Conversation first{shaped(1, 1, 1, 64, 50), {{0, 1, 2}}, kept};
  Conversation second{shaped(1, 1, 1, 64, 30), {{0, 1, 2}}, kept};
  for (Conversation* each : {&first, &second, &first})
    REQUIRE_THAT(answer_to(lent(*each)), is_right());
}

TEST_CASE("runs the deepest and the widest models", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Conversation{shaped(32, 1, 1, 64, 40), {{0, 2, 3}}}), is_right());
  REQUIRE_THAT(answer_to(Conversation{shaped(1, 32, 4, 64, 40), {{0, 2, 3}}}), is_right());
  REQUIRE_THAT(answer_to(Conversation{shaped(1, 1, 1, 8192, 65536), {{0, 1, 2}}}), is_right());
}

TEST_CASE("fills the longest sequence", "[correctness][large]") {
  const Call call{0, kMostTokens - 12, kMostTokens};
  REQUIRE_THAT(answer_to(Conversation{shaped(1, 1, 1, 64, 90), {call}, {.capacity = kMostTokens}}),
               is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  const Options kept{.lifetime = Lifetime::whole_problem};
  REQUIRE_THAT(gpu_use_on(Conversation{shaped(1, 1, 1, 64, 50), {{0, 2, 4}}, kept}), is_right());
}

TEST_CASE("replays few kernels from a graph", "[efficiency]") {
  constexpr std::size_t kLayers = 6;
  constexpr std::size_t kSteps = 8;
  const SimReport counts =
      counts_on(Conversation{shaped(kLayers, 1, 1, 64, 50), {{0, 1, kSteps + 1}}});
  const std::size_t direct =
      std::ranges::count(counts.launches, false, &SimReport::Launch::from_graph);
  REQUIRE_THAT(
      few_enough(direct + counts.graph_launches, 4 * kSteps + 8,
                 "launches from the host for 8 tokens",
                 "Keep the position in device memory, and capture a whole step as a graph."),
      is_met());
  REQUIRE_THAT(
      few_enough(counts.launches.size(), (7 * kLayers + 5) * kSteps + 8,
                 "kernel launches for 8 tokens of 6 layers",
                 "Fuse the norms, the rotation and the additions into the products beside them."),
      is_met());
}

TEST_CASE("gives the whole GPU work", "[efficiency]") {
  const SimReport counts = counts_on(Conversation{shaped(1, 1, 1, 64, 8192), {{0, 1, 2}}});
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats a launch for each operation, in the shape of SmolLM2-135M", "[speed]") {
  const Options kept{.capacity = 160, .lifetime = Lifetime::whole_problem};
  REQUIRE_THAT(speed_on(Conversation{shaped(30, 9, 3, 1536, 49152), {{0, 32, 160}}, kept}),
               meets_gate());
}
