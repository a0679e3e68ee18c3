// How the demo of tiny-llm reads a trained model.

#include "../../chapters/09-language-model/tiny-llm/checkpoint.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace kernelcraft;
using Catch::Matchers::ContainsSubstring;

namespace {

Json small_config() {
  return {{"model_type", "llama"},    {"hidden_size", 128},     {"num_attention_heads", 2},
          {"num_key_value_heads", 1}, {"num_hidden_layers", 2}, {"intermediate_size", 192},
          {"vocab_size", 10},         {"rope_theta", 500},      {"rope_scaling", nullptr},
          {"rms_norm_eps", 0.25},     {"eos_token_id", 2}};
}

LlamaConfig with(const char* key, const Json& value) {
  Json config = small_config();
  config[key] = value;
  return parse_llama_config(json_line(config));
}

}  // namespace

TEST_CASE("a Llama's config gives its shape, in both of transformers' spellings") {
  const LlamaConfig llama = parse_llama_config(json_line(small_config()));
  CHECK(llama.model.width == 128);
  CHECK(llama.model.kv_heads == 1);
  CHECK(llama.model.mlp_width == 192);
  CHECK(llama.model.norm_epsilon == 0.25F);
  CHECK(llama.model.rope_theta == 500);
  CHECK(llama.end_tokens == std::vector{2});
  CHECK(with("eos_token_id", {3, 4}).end_tokens == std::vector{3, 4});
  CHECK(with("rope_parameters", {{"rope_theta", 7}}).model.rope_theta == 7);
}

TEST_CASE("a model that the contract does not cover is refused, with the key that says so") {
  const Json uncovered{{"model_type", "gpt2"},     {"hidden_act", "gelu"},
                       {"attention_bias", true},   {"rope_scaling", {{"factor", 8}}},
                       {"hidden_size", 256},       {"num_hidden_layers", 33},
                       {"intermediate_size", 200}, {"num_key_value_heads", 0},
                       {"vocab_size", 1LL << 32},  {"num_attention_heads", "2"}};
  for (const auto& entry : uncovered.items()) {
    CHECK_THROWS_WITH(with(entry.key().c_str(), entry.value()),
                      ContainsSubstring("its " + entry.key()));
  }
  CHECK_THROWS_WITH(with("rope_parameters", {{"rope_type", "yarn"}}),
                    ContainsSubstring("its rope_type"));
  CHECK_THROWS_WITH(parse_llama_config(R"({"model_type": "lla)"), ContainsSubstring("cut short"));
}

TEST_CASE("the layers' tensors are stacked in order, and must be what the config says") {
  const LlamaConfig llama = parse_llama_config(json_line(small_config()));
  const WeightArray norms = weight_arrays(llama.model)[1];
  const std::string bytes = std::string(256, '\1') + std::string(256, '\2');
  const char* second = "model.layers.1.input_layernorm.weight";
  Json index;
  index["model.layers.0.input_layernorm.weight"] = {
      {"type", "BF16"}, {"shape", {128}}, {"offset", 256}};
  CHECK_THROWS_WITH(gather_weights(norms, llama, index, bytes), ContainsSubstring(second));

  index[second] = {{"type", "BF16"}, {"shape", {128}}, {"offset", 0}};
  const std::vector<Bf16> weights = gather_weights(norms, llama, index, bytes);
  REQUIRE(weights.size() == 256);
  CHECK(weights[127].bits == 0x0202);
  CHECK(weights[128].bits == 0x0101);

  index[second]["type"] = "F16";
  CHECK_THROWS_WITH(gather_weights(norms, llama, index, bytes), ContainsSubstring("is F16"));
  index[second] = {{"type", "BF16"}, {"shape", {64}}, {"offset", 0}};
  CHECK_THROWS_WITH(gather_weights(norms, llama, index, bytes), ContainsSubstring("shape [64]"));
}
