// The commands that work on another machine: what this one asks, and how that one serves it.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/run/gpu_probe.hpp"
#include "learner/commands/commands.hpp"
#include "learner/remote/connection.hpp"
#include "learner/remote/result_json.hpp"
#include "learner/workspace/starters.hpp"
#include "model/json.hpp"

namespace kernelcraft {

KERNELCRAFT_JSON_FIELDS(Checking, backend, seed, all_sizes, only_case, only_size, gpu_model)
KERNELCRAFT_JSON_FIELDS(ProgramSources, files, include_folders)
KERNELCRAFT_JSON_FIELDS(RunRequest, sources, arguments, backend, seed, capability, counts, is_fast)

namespace {

constexpr std::uintmax_t kMostReturnedBytes = 256 << 20;

// A job's folder holds its request, and under "files" the learner's sources at their whole paths.
// The host works in the counterpart of the learner's folder, so messages name files as they do
// here.
struct Job {
  Json request;
  bool needs_gpu = true;
  std::optional<Exercise> exercise{};
  ProgramSources sources{};
};

fs::path whole_path(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

// They get a folder of their own, so that a host can replace no file of the learner's.
void keep_returned_files(const Context& context, const Json& files, std::string_view bytes) {
  for (const auto& [name, size] : files.items()) {
    const fs::path path = fs::path(name).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == ".." || size > bytes.size())
      throw CourseError(fmt::format("The host's file \"{}\" cannot be kept.", name));
    const fs::path kept = context.workspace.returned_folder() / path;
    write_file(kept, bytes.substr(0, size));
    bytes.remove_prefix(size);
    notify(fmt::format("Brought back {}", shown(kept)));
  }
}

Json send_job(const Context& context, Job job) {
  const fs::path& root = context.course.root;
  Parcel course = course_parcel(root);
  // The starter is often the baseline, so an edit to it must not move the gate.
  if (job.exercise && starter_was_edited(root, *job.exercise)) {
    course.at(job.exercise->starter().lexically_relative(root)).content =
        published_starter(root, *job.exercise);
  }
  job.request.update({{"version", digest_of(course)},
                      {"host", context.host->name},
                      {"needs_gpu", job.needs_gpu},
                      {"root", root},
                      {"folder", fs::current_path()}});
  Parcel parcel{{"request.json", {json_line(job.request)}}};
  for (auto& [path, file] : sources_parcel(root, job.sources.files, job.sources.include_folders))
    parcel["files/" + path] = std::move(file);

  const std::string bytes = visit(*context.host, root, course, parcel);
  const std::size_t end = bytes.find('\n');
  const Json reply = parse_stored_json(bytes.substr(0, end));
  if (reply.contains("error"))
    throw CourseError(
        fmt::format("On {}: {}", context.host->name, reply["error"].get<std::string>()));
  keep_returned_files(context, reply.at("files"), std::string_view(bytes).substr(end + 1));
  return reply.at("outcome");
}

// The host's side of one job.
class Servant {
 public:
  Servant(const Context& context, const fs::path& job)
      : context_(context),
        files_(fs::canonical(job) / "files"),
        request_(parse_json(read_file(job / "request.json"))) {}

  std::string reply() try {
    require_same_version();
    if (request_.at("needs_gpu")) require_gpu();
    enter_learners_folder();
    const std::set<fs::path> sent = files_here();
    Json reply{{"outcome", work()}};
    std::string bytes;
    reply["files"] = take_new_files(sent, bytes);
    return as_for_learner(reply) + bytes;
  } catch (const std::runtime_error& error) {
    return as_for_learner({{"error", error.what()}});
  }

 private:
  void require_same_version() const {
    const std::string learners_version = request_.at("version");
    if (digest_of(course_parcel(context_.course.root)) == learners_version) return;
    write_file(context_.course.root / ".version", "changed");
    throw CourseError(fmt::format(
        "The course in {} has been changed, so it is another version than yours, and gives no "
        "verdict. Run the command again to have it replaced.",
        context_.course.root.string()));
  }

  void require_gpu() const {
    const std::optional<std::string> reason = why_no_gpu(context_.course);
    if (!reason) return;
    throw CourseError(fmt::format(
        "There is no GPU to measure on: {}.\nIf a queue hands out its GPUs, ask for one: "
        "./course remote {} -- srun --gpus=1",
        *reason, request_.at("host").get<std::string>()));
  }

  fs::path counterpart(const fs::path& path) const { return files_ / path.relative_path(); }

  void enter_learners_folder() const {
    for (const char* folder : kCopiedFolders) {
      const fs::path link = counterpart(request_.at("root")) / folder;
      fs::create_directories(link.parent_path());
      fs::create_directory_symlink(context_.course.root / folder, link);
    }
    fs::create_directories(counterpart(request_.at("folder")));
    fs::current_path(counterpart(request_.at("folder")));
  }

  Json work() const {
    const std::string command = request_.at("command");
    if (command == "bench") return bench_command(context_, request_.at("ids"), request_.at("json"));
    if (command == "run") {
      RunRequest program = request_.at("program");
      for (fs::path& file : program.sources.files) file = shown(counterpart(file));
      for (fs::path& folder : program.sources.include_folders)
        fs::create_directories(folder = counterpart(folder));
      return run_command(context_, program);
    }
    const AnswerChoice choice{request_.at("id"), counterpart(request_.at("file"))};
    if (command == "profile")
      return profile_command(context_, choice, request_.at("tool"), request_.at("arguments"));
    return sent_result(judge_here(context_, chosen_exercise(context_, choice.id), *choice.file,
                                  request_.at("checking"), request_.at("observes")));
  }

  static std::set<fs::path> files_here() {
    std::set<fs::path> paths;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(".")) {
      if (entry.is_regular_file()) paths.insert(entry.path().lexically_normal());
    }
    return paths;
  }

  // What a profiler or a program has written. Returns the sizes by name.
  static Json take_new_files(const std::set<fs::path>& sent, std::string& bytes) {
    Json sizes = Json::object();
    for (const fs::path& path : files_here()) {
      if (sent.contains(path)) continue;
      if (bytes.size() + fs::file_size(path) > kMostReturnedBytes) {
        notify(fmt::format("{} is lost: at most 256 MiB are brought back.", path.string()));
      } else {
        const std::string content = read_file(path);
        sizes[path.string()] = content.size();
        bytes += content;
      }
      fs::remove(path);
    }
    return sizes;
  }

  std::string as_for_learner(const Json& reply) const {
    return replace_all(json_line(reply), files_.string(), "") + "\n";
  }

  const Context& context_;
  fs::path files_;
  Json request_;
};

Job job_about(const Exercise& exercise, const fs::path& file, Json request) {
  request.update({{"id", exercise.id}, {"file", whole_path(file)}});
  return {.request = std::move(request), .exercise = exercise, .sources = {{file}}};
}

}  // namespace

Result judge_on_host(const Context& context, const Exercise& exercise, const fs::path& file,
                     const Checking& checking, bool observes) {
  Job job = job_about(exercise, file,
                      {{"command", "check"}, {"checking", checking}, {"observes", observes}});
  job.needs_gpu = checking.backend != Backend::sim;
  notify(fmt::format("Checking on {}.", context.host->name));
  Result result = received_result(send_job(context, job));
  result.source = file;
  return result;
}

int profile_on_host(const Context& context, const AnswerChoice& choice, const std::string& tool,
                    const std::vector<std::string>& tool_arguments) {
  const Exercise exercise = chosen_exercise(context, choice.id);
  return send_job(
      context, job_about(exercise, chosen_source(context, exercise, choice),
                         {{"command", "profile"}, {"tool", tool}, {"arguments", tool_arguments}}));
}

int bench_on_host(const Context& context, const std::vector<std::string>& ids, bool json) {
  return send_job(context, {{{"command", "bench"}, {"ids", ids}, {"json", json}}});
}

int run_on_host(const Context& context, const RunRequest& request) {
  RunRequest sent = request;
  for (fs::path& file : sent.sources.files) file = whole_path(file);
  for (fs::path& folder : sent.sources.include_folders) {
    if (!fs::is_directory(folder))
      throw CourseError(fmt::format("-I takes a folder, and {} is none.", shown(folder)));
    folder = whole_path(folder);
  }
  const bool is_simulated = request.backend == Backend::sim || request.counts || request.is_fast;
  return send_job(context, {.request = {{"command", "run"}, {"program", sent}},
                            .needs_gpu = !is_simulated,
                            .sources = request.sources});
}

int serve_command(const Context& context, const std::string& job, const std::string& token) {
  show(mark_of(token, kOutputMark));
  const std::string reply = Servant(context, job).reply();
  show(mark_of(token, kReplyMark) + reply + mark_of(token, "end"));
  return kExitPassed;
}

int remote_command(const Context& context, const Host& wanted, bool forget) {
  const fs::path file = context.workspace.host_file();
  if (wanted.name.empty() && !wanted.prefix.empty())
    throw CourseError("Name the host too: ./course remote HOST -- srun --gpus=1");
  if (forget) fs::remove(file);
  if (!wanted.name.empty()) store_host(file, wanted);
  std::optional<Host> host = read_host(file);
  if (!host) {
    show("Commands run on this machine. ./course remote HOST sends them to another.\n");
    return kExitPassed;
  }
  for (std::string& word : host->prefix) word = shell_quote(word);
  show(printable(fmt::format(
      "check, watch mode, bench, profile and run go to {}{}.\nAdd --here to run one on this "
      "machine.\n",
      host->name, host->prefix.empty() ? "" : ", through: " + join(host->prefix, " "))));
  return kExitPassed;
}

}  // namespace kernelcraft
