// Lets an answer write text with a trained model. Hugging Face's libraries fetch the model and turn
// text into tokens and back, in tools/language-model.

#include "harness/demo.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "checkpoint.hpp"
#include "harness/allocation.hpp"
#include "harness/gpu.hpp"
#include "harness/problem.hpp"
#include "harness/simulator.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(create_decoder)> kCreate{"create_decoder"};
const Entry<decltype(generate)> kGenerate{"generate"};
const Entry<decltype(destroy_decoder)> kDestroy{"destroy_decoder"};

constexpr const char* kUsage =
    "Usage: ./course demo tiny-llm -- \"a prompt\" [--model NAME|FOLDER] [--tokens N] [--raw] "
    "[--record FILE]\n"
    "  --model   A Llama on Hugging Face, or its folder. Default: "
    "HuggingFaceTB/SmolLM2-135M-Instruct\n"
    "  --tokens  The most tokens to write. Default: 200, and 16 on the simulator\n"
    "  --raw     Continues the prompt as it is, instead of answering it in a chat\n"
    "  --record  Also writes all tokens, and the logits of the new ones, as JSON";

struct Options {
  std::optional<std::string> prompt;
  std::string model = "HuggingFaceTB/SmolLM2-135M-Instruct";
  int tokens = is_simulated() ? 16 : 200;
  bool is_raw = false;
  std::optional<fs::path> record;
};

int parse_tokens(const std::string& text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && *end == '\0' && count >= 1 && count < kMostTokens) return count;
  throw CourseError(fmt::format("--tokens must be a whole number from 1 to {}, and not \"{}\".",
                                kMostTokens - 1, text));
}

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    const auto value = [&] {
      if (++at != arguments.end()) return *at;
      throw CourseError(fmt::format("{} needs a value.\n{}", arguments.back(), kUsage));
    };
    if (*at == "--model") {
      options.model = value();
    } else if (*at == "--tokens") {
      options.tokens = parse_tokens(value());
    } else if (*at == "--record") {
      options.record = value();
    } else if (*at == "--raw") {
      options.is_raw = true;
    } else if (at->starts_with("--") || options.prompt) {
      throw CourseError(
          fmt::format("Did not expect \"{}\". A prompt goes in quotes.\n{}", *at, kUsage));
    } else {
      options.prompt = *at;
    }
  }
  if (!options.prompt) throw CourseError(fmt::format("There is no prompt.\n{}", kUsage));
  if (options.record && fs::exists(*options.record)) {
    throw CourseError(fmt::format("{} exists already.", options.record->string()));
  }
  return options;
}

// The answer's decoder, with its model and its sequence.
class Writer {
 public:
  using Weights = std::function<std::vector<Bf16>(const WeightArray&)>;

  Writer(const Implementation& answer, Model model, const Weights& weights_of,
         std::vector<int> prompt)
      : answer_(answer),
        text_(std::move(prompt)),
        logits_(Memory::device, model.vocabulary * sizeof(float)),
        vocabulary_(model.vocabulary) {
    for (const WeightArray& array : weight_arrays(model)) {
      const std::vector<Bf16> values = weights_of(array);
      Allocation& memory = weights_.emplace_back(Memory::device, values.size() * sizeof(Bf16));
      memory.write(0, std::as_bytes(std::span(values)));
      model.*array.pointer = reinterpret_cast<const __nv_bfloat16*>(memory.data());
    }
    tokens_.write(0, std::as_bytes(std::span(text_)));
    wait_for_answer();
    decoder_ = kCreate.in(answer)(model, {reinterpret_cast<int*>(tokens_.data()),
                                          reinterpret_cast<float*>(logits_.data()), kMostTokens});
    wait_for_answer();
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { kDestroy.in(answer_)(decoder_); }

  int next_token() {
    const int known = int(text_.size());
    kGenerate.in(answer_)(decoder_, cached_, known, known + 1, gpu().stream);
    wait_for_answer();
    cached_ = known;
    int token = 0;
    tokens_.read(known * sizeof token, std::as_writable_bytes(std::span(&token, 1)));
    if (token < 0 || token >= vocabulary_) {
      fmt::print(stderr, "The answer failed: it wrote the token {}, which does not exist.\n",
                 token);
      std::exit(EXIT_FAILURE);
    }
    return text_.emplace_back(token);
  }

  const std::vector<int>& text() const { return text_; }

  std::vector<float> logits() const {
    std::vector<float> all(vocabulary_);
    logits_.read(0, std::as_writable_bytes(std::span(all)));
    return all;
  }

 private:
  const Implementation& answer_;
  std::vector<int> text_;
  std::deque<Allocation> weights_;
  Allocation tokens_{Memory::device, kMostTokens * sizeof(int)};
  Allocation logits_;
  int vocabulary_;
  int cached_ = 0;
  Decoder* decoder_ = nullptr;
};

Command helper(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), exercise_folder() / "../../../tools/language-model");
  return {.arguments = std::move(arguments), .attached = true};
}

// Shows tokens as text while they come. Its end waits for the last of them.
class Printer {
 public:
  explicit Printer(const fs::path& work) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw CourseError("The demo cannot open a pipe.");
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
    Command command = helper({"print", work});
    command.before_exec = [this] { dup2(reader_.get(), STDIN_FILENO); };
    printing_ = std::async(std::launch::async, [command] { return run(command); });
  }

  void show(int token) const { write_all(writer_.get(), fmt::format("{}\n", token)); }

 private:
  Descriptor reader_;
  std::future<Exit> printing_;
  Descriptor writer_;  // closed first, which ends the printing
};

int try_random_model(const Implementation& answer) {
  std::uint64_t key = 0;
  const auto weights = [&](const WeightArray& array) { return random_weights(array, ++key); };
  Writer writer(answer, shaped(2, 2, 1, 128, 100), weights, {1, 2, 3});
  for (int i = 0; i < 8; ++i) writer.next_token();
  fmt::print(
      "{}\n\nWithout a prompt nothing is fetched. A small model with random weights wrote: {}\n",
      kUsage, fmt::join(writer.text(), " "));
  return 0;
}

void require_usable(const std::vector<int>& prompt, const Model& model) {
  if (prompt.empty() || prompt.size() >= kMostTokens) {
    throw CourseError(fmt::format("The prompt has {} tokens, and must have from 1 to {}.",
                                  prompt.size(), kMostTokens - 1));
  }
  if (std::ranges::max(prompt) >= model.vocabulary) {
    throw CourseError("The tokenizer does not belong to this model: it has more tokens.");
  }
}

}  // namespace

int kernelcraft::run_demo(const Implementation& answer, const std::vector<std::string>& arguments) {
  constexpr int kHelperFailed = 2;  // it has said why
  if (arguments.empty()) return try_random_model(answer);
  const Options options = parse_options(arguments);
  const TempDir work;
  if (!run(helper({"config", options.model, work.path()})).succeeded()) return kHelperFailed;
  const LlamaConfig llama = parse_llama_config(read_file(work.path() / "config.json"));
  const char* form = options.is_raw ? "raw" : "chat";
  if (!run(helper({"unpack", options.model, work.path(), options.prompt.value_or(""), form}))
           .succeeded()) {
    return kHelperFailed;
  }
  const Json unpacked = parse_json(read_file(work.path() / "model.json"));
  const std::vector<int> prompt = unpacked["prompt"];
  require_usable(prompt, llama.model);
  Writer writer(
      answer, llama.model,
      [&, bytes = read_file(work.path() / "tensors.bin")](const WeightArray& array) {
        return gather_weights(array, llama, unpacked["tensors"], bytes);
      },
      prompt);

  if (is_simulated()) {
    fmt::print(stderr,
               "The simulator needs seconds for each token, and first reads the prompt's {}.\n",
               prompt.size());
  }
  const int most = std::min(options.tokens, kMostTokens - int(prompt.size()));
  Json logits = Json::array();
  int written = 0;
  std::chrono::duration<double> time{};
  for (const Printer printer(work.path()); written < most;) {
    const auto start = std::chrono::steady_clock::now();
    const int token = writer.next_token();
    if (written++ > 0) time += std::chrono::steady_clock::now() - start;
    if (options.record) logits.push_back(writer.logits());
    if (std::ranges::count(llama.end_tokens, token) > 0) break;
    printer.show(token);
  }
  if (options.record)
    write_file(*options.record, json_line({{"tokens", writer.text()}, {"logits", logits}}));
  const std::string rate = is_simulated() || written < 2
                               ? ""
                               : fmt::format(", at {:.0f} a second", (written - 1) / time.count());
  fmt::print(stderr, "\nRead {} tokens and wrote {}{}.\n", prompt.size(), written, rate);
  return 0;
}
