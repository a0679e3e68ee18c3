#include "classroom/sandbox/sandbox.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/compile/vendor.hpp"

namespace kernelcraft {
namespace {

using Arguments = std::vector<std::string>;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// PREFIX of PREFIX/bin/program, by the name that it is called by and by its real one.
void add_installation(std::vector<fs::path>& folders, const fs::path& program) {
  for (const fs::path& path : {program, fs::weakly_canonical(program)}) {
    const fs::path prefix = path.parent_path().parent_path();
    // A wrapper in ~/bin must not bring the whole home folder with it.
    const bool is_too_wide = prefix == "/" || is_inside(variable("HOME"), prefix);
    folders.push_back(is_too_wide ? path : prefix);
  }
}

std::vector<fs::path> toolchain_of(const Course& course) {
  std::vector<fs::path> folders{"/usr",
                                "/bin",
                                "/sbin",
                                "/lib",
                                "/lib64",
                                "/etc/ld.so.cache",
                                "/etc/alternatives",
                                course.cuda_include_dir.parent_path(),
                                course.codec_include_dir.parent_path(),
                                course.vendor_prefix};
  add_installation(folders, course.nvcc);
  add_installation(folders, course.cuda_bin_dir / "nvcc");
  const auto compiler = std::ranges::find(course.nvcc_flags, "-ccbin");
  if (compiler != course.nvcc_flags.end()) add_installation(folders, compiler[1]);

  // What was fetched is only linked into the vendor folder.
  std::error_code none;
  for (const auto& entry : fs::recursive_directory_iterator(course.vendor_prefix, none)) {
    if (entry.is_symlink()) folders.push_back(fs::read_symlink(entry).parent_path().parent_path());
  }
  const std::string search_path = replace_all(variable("LD_LIBRARY_PATH"), ":", "\n");
  for (const std::string_view folder : split_lines(search_path)) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  for (fs::path& folder : folders) folder = (folder / "").lexically_normal().parent_path();
  std::erase_if(folders, [](const fs::path& folder) { return !fs::exists(folder); });
  return folders;
}

// Outer folders are mounted first, so that the innermost rule for a path is the one that holds.
Arguments mounts(const std::vector<fs::path>& shown_paths, const std::vector<fs::path>& secrets) {
  std::map<fs::path, bool> is_shown;
  for (const fs::path& path : shown_paths) is_shown[path] = true;
  for (const fs::path& path : secrets) is_shown[path] = false;

  Arguments arguments;
  std::vector<std::pair<fs::path, bool>> mounted;
  for (const auto& [path, shown] : is_shown) {
    while (!mounted.empty() && !is_inside(path, mounted.back().first)) mounted.pop_back();
    if (shown == (!mounted.empty() && mounted.back().second)) continue;
    mounted.emplace_back(path, shown);
    if (shown || !fs::is_directory(path)) {
      arguments.insert(arguments.end(), {"--ro-bind", shown ? path : "/dev/null", path});
    } else {
      arguments.insert(arguments.end(), {"--tmpfs", path});
    }
  }
  for (std::size_t i = 0, count = arguments.size(); i < count; ++i) {
    if (arguments[i] != "--tmpfs") continue;
    arguments.insert(arguments.end(), {"--remount-ro", std::string(arguments[i + 1])});
  }
  return arguments;
}

// Ubuntu 24.04 lets a program have a user namespace only if a profile says so.
std::string apparmor_advice(const std::string& error, const std::string& bubblewrap) {
  if (!contains(error, "uid map") && !contains(error, "RTM_NEWADDR")) return "";
  return fmt::format(
      "AppArmor is the likely cause, as on Ubuntu 24.04. This allows bubblewrap, and nothing "
      "else:\n"
      "  echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}' |\n"
      "    sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap\n",
      fs::weakly_canonical(bubblewrap).string());
}

}  // namespace

Sandbox Sandbox::of_bubblewrap(const Course& course, const Limits& limits,
                               std::vector<fs::path> secrets) {
  constexpr const char* kAdvice =
      "Students' code is not run without a sandbox. If this job is isolated already, as it is in "
      "an autograder's container, say so with --platform-isolates.";
  Sandbox sandbox(limits);
  const std::optional<std::string> program = find_cuda_tool(course, "bwrap");
  if (!program) throw CourseError(fmt::format("Install the package bubblewrap. {}", kAdvice));
  sandbox.bubblewrap_ = *program;
  sandbox.toolchain_ = toolchain_of(course);
  std::erase_if(secrets, [](const fs::path& secret) { return !fs::exists(secret); });
  for (fs::path& secret : secrets) secret = fs::weakly_canonical(secret);
  sandbox.secrets_ = std::move(secrets);

  const TempDir folder;
  const Exit trial = sandbox.run({.arguments = {"true"}, .directory = folder.path()}, {}, false);
  if (trial.succeeded()) return sandbox;
  throw CourseError(fmt::format("Bubblewrap does not work here: {}\n{}{}", trim(trial.output),
                                apparmor_advice(trial.output, *program), kAdvice));
}

Arguments Sandbox::wrap(const Command& command, const std::vector<fs::path>& readable,
                        bool sees_gpus) const {
  Arguments arguments{bubblewrap_, "--unshare-all", "--die-with-parent", "--new-session"};
  const auto add = [&](const Arguments& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
  };
  // Whatever can be written lies in the one folder, which the watchdog weighs.
  const fs::path temporary = command.directory / "tmp";
  fs::create_directories(temporary);
  add({"--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"});
  add({"--bind", temporary, "/dev/shm", "--bind", temporary, "/tmp"});
  if (sees_gpus) {
    add({"--ro-bind-try", "/sys", "/sys"});
    for (const auto& device : fs::directory_iterator("/dev")) {
      const std::string name = device.path().filename();
      if (name.starts_with("nvidia") || name == "dxg")
        add({"--dev-bind", device.path(), device.path()});
    }
  }
  std::vector<fs::path> shown_paths = toolchain_;
  shown_paths.insert(shown_paths.end(), readable.begin(), readable.end());
  add(mounts(shown_paths, secrets_));
  add({"--bind", command.directory, command.directory, "--chdir", command.directory});
  add({"--remount-ro", "/dev", "--remount-ro", "/"});

  // The instructor's environment may hold tokens.
  add({"--clearenv", "--setenv", "HOME", "/tmp", "--setenv", "PATH", variable("PATH")});
  for (const auto& [name, value] : command.environment) add({"--setenv", name, value});
  add({"--"});
  add(command.arguments);
  return arguments;
}

Exit Sandbox::run(Command command, const std::vector<fs::path>& readable, bool sees_gpus) const {
  const bool is_wrapped = !bubblewrap_.empty();
  if (is_wrapped) {
    command.arguments = wrap(command, readable, sees_gpus);
    command.environment.clear();
  }
  const ControlGroup group(limits_);
  Watchdog watchdog(limits_, command.directory, group);
  command.before_exec = [&] {
    group.enter();
    const rlimit largest_file{limits_.disk_bytes, limits_.disk_bytes};
    setrlimit(RLIMIT_FSIZE, &largest_file);
  };
  command.passed_limit = [&](int process) { return watchdog.inspect(process); };

  Exit exit = kernelcraft::run(command);
  if (!exit.passed_limit) exit.passed_limit = watchdog.inspect(0);
  // Bubblewrap reports a signal as a shell does.
  if (is_wrapped && exit.code > 128 && exit.code < 128 + NSIG)
    exit.signal = std::exchange(exit.code, 0) - 128;
  return exit;
}

}  // namespace kernelcraft
