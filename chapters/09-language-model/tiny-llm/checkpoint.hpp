#pragma once

// Reads a model that is laid out as Hugging Face's Llamas are, and refuses what the contract does
// not cover: the answer would compute nonsense from it without any error.

#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "weights.hpp"

namespace kernelcraft {

struct LlamaConfig {
  Model model{};  // without its weights
  bool ties_embeddings = false;
  std::vector<int> end_tokens{};
};

inline LlamaConfig parse_llama_config(std::string_view text) try {
  const Json config = parse_stored_json(text);
  const auto refuse = [](std::string_view key, const Json& found, std::string_view needed) {
    throw CourseError(fmt::format("tiny-llm cannot run this model: its {} is {}, and must be {}.",
                                  key, json_line(found), needed));
  };
  const auto require = [&](const Json& in, const char* key, const Json& needed) {
    if (in.contains(key) && in[key] != needed) refuse(key, in[key], json_line(needed));
  };
  const auto number = [&](const char* key, int most, int step = 1) {
    const Json& found = config.at(key);
    if (!found.is_number_integer() || found < 1 || found > most || found.get<int>() % step != 0) {
      const std::string kind = step == 1 ? "a whole number" : fmt::format("a multiple of {}", step);
      refuse(key, found, fmt::format("{} from {} to {}", kind, step, most));
    }
    return found.get<int>();
  };

  if (config.at("model_type") != "llama") refuse("model_type", config["model_type"], "\"llama\"");
  require(config, "hidden_act", "silu");
  require(config, "attention_bias", false);
  require(config, "mlp_bias", false);
  require(config, "rope_scaling", nullptr);
  require(config, "head_dim", kHeadDim);
  const Json rope = config.value("rope_parameters", config);  // where transformers 5 keeps them
  require(rope, "rope_type", "default");

  const int heads = number("num_attention_heads", 32);
  const int kv_heads =
      config.contains("num_key_value_heads") ? number("num_key_value_heads", heads) : heads;
  if (heads % kv_heads != 0) refuse("num_key_value_heads", kv_heads, "a divisor of its heads");
  if (config.at("hidden_size") != heads * kHeadDim) {
    refuse("hidden_size", config["hidden_size"], fmt::format("{} for each head", kHeadDim));
  }
  LlamaConfig llama{shaped(number("num_hidden_layers", 32), heads, kv_heads,
                           number("intermediate_size", 8192, 64), number("vocab_size", 65536)),
                    config.value("tie_word_embeddings", false)};
  llama.model.norm_epsilon = config.value("rms_norm_eps", 1e-6F);
  llama.model.rope_theta = rope.value("rope_theta", 10'000.0F);
  for (const Json& token : config.value("eos_token_id", Json())) llama.end_tokens.push_back(token);
  return llama;
} catch (const CourseError&) {
  throw;
} catch (const std::exception& error) {
  throw CourseError(
      fmt::format("The model's config.json is cut short or damaged: {}", error.what()));
}

// Stacks the checkpoint's tensors into one of the model's arrays. `index` gives the type, the shape
// and the offset in `bytes` of each tensor.
inline std::vector<Bf16> gather_weights(const WeightArray& array, const LlamaConfig& llama,
                                        const Json& index, std::string_view bytes) {
  std::vector<Bf16> weights;
  const auto append = [&](const std::string& module, const std::vector<std::size_t>& shape) {
    const std::string name = module + ".weight";
    if (!index.contains(name)) throw CourseError(fmt::format("The model has no tensor {}.", name));
    const Json& tensor = index[name];
    if (tensor["type"] != "BF16" || tensor["shape"] != Json(shape)) {
      throw CourseError(fmt::format(
          "The model's {} is {} of shape {}, and must be BF16 of shape {}.", name,
          tensor["type"].get<std::string>(), json_line(tensor["shape"]), json_line(shape)));
    }
    const std::size_t count = shape.size() == 1 ? shape[0] : shape[0] * shape[1];
    const auto* first =
        reinterpret_cast<const Bf16*>(bytes.data() + tensor["offset"].get<std::size_t>());
    weights.insert(weights.end(), first, first + count);
  };

  const Model& model = llama.model;
  const auto is = [&](const __nv_bfloat16* Model::* pointer) { return array.pointer == pointer; };
  if (is(&Model::embedding) || (is(&Model::unembedding) && llama.ties_embeddings)) {
    append("model.embed_tokens", {array.rows, array.cols});
  } else if (is(&Model::unembedding)) {
    append("lm_head", {array.rows, array.cols});
  }
  if (is(&Model::final_norm)) append("model.norm", {array.cols});
  for (int layer = 0; layer < model.layers; ++layer) {
    const std::string prefix = fmt::format("model.layers.{}.", layer);
    const std::vector<std::size_t> matrix{array.rows / model.layers, array.cols};
    if (is(&Model::attention_norm)) append(prefix + "input_layernorm", {array.cols});
    if (is(&Model::qkv)) {
      const std::size_t kv_rows = std::size_t{kHeadDim} * model.kv_heads;
      append(prefix + "self_attn.q_proj", {array.cols, array.cols});
      append(prefix + "self_attn.k_proj", {kv_rows, array.cols});
      append(prefix + "self_attn.v_proj", {kv_rows, array.cols});
    }
    if (is(&Model::attention_out)) append(prefix + "self_attn.o_proj", matrix);
    if (is(&Model::mlp_norm)) append(prefix + "post_attention_layernorm", {array.cols});
    if (is(&Model::gate)) append(prefix + "mlp.gate_proj", matrix);
    if (is(&Model::up)) append(prefix + "mlp.up_proj", matrix);
    if (is(&Model::down)) append(prefix + "mlp.down_proj", matrix);
  }
  return weights;
}

}  // namespace kernelcraft
