# shellcheck shell=bash
# Chooses the whole toolchain, installs what is missing, and remembers the choice.

CHOICE_VARIABLES=(nvcc cuda_version cuda_prefix archs cxx meson ninja pkg_config library_bundle
  installed_pkg_config_path)

# Path, size and time of each file: enough to notice an upgrade, without running anything.
describe_files() { stat --dereference --format='%n %s %y' -- "$@" 2>/dev/null || true; }

# remember FILE VARIABLE...: writes a file to be sourced. Renaming makes it all or nothing.
remember() {
  local file=$1 name
  shift
  for name; do printf '%s=%q\n' "$name" "${!name}"; done >"$file.new"
  mv "$file.new" "$file"
}

# A new GPU or driver shows in one of these. Swapping a card takes a reboot, hence the boot id.
hardware_key() {
  cat "$SYSTEM_ROOT"/{proc/sys/kernel/random/boot_id,sys/module/nvidia/version} 2>/dev/null || true
  echo "$SYSTEM_ROOT"/dev/nvidia[0-9]*
  describe_files "$(find_nvidia_smi)"
}

# nvidia-smi can take seconds, so its answer is kept, unless it was an error that may pass.
recall_gpus() {
  local key saved_hardware_key='' saved_gpu_archs=''
  key=$(hardware_key)
  # shellcheck source=/dev/null
  if [[ -f $STATE/gpus ]]; then source "$STATE/gpus"; fi
  if [[ $key == "$saved_hardware_key" && -z $smi_error ]]; then
    read -ra gpu_archs <<<"$saved_gpu_archs"
    return
  fi
  detect_gpus "${KERNELCRAFT_NVCC:-nvcc}"
  saved_hardware_key=$key saved_gpu_archs=${gpu_archs[*]}
  remember "$STATE/gpus" saved_hardware_key saved_gpu_archs driver_version smi_error
}

describe_chosen_tools() {
  describe_files "$nvcc" "$cuda_prefix/include/cuda_runtime_api.h" "$cxx" "$meson" "$ninja" "$pkg_config" \
    "${library_bundle:+$library_bundle/lib/libCatch2.so}"
}

# Everything that the choice depends on.
choice_key() {
  printf '%s\n' "$ROOT" "$BUILD" "$CACHE" "$DEPS" "$driver_version" "${gpu_archs[*]}" "${CXX:-}" \
    "${KERNELCRAFT_NVCC:-}" "${KERNELCRAFT_CUDA:-}" "${KERNELCRAFT_ARCHS:-}"
  describe_files "$(type -P nvcc)" "$(type -P g++)" "$DEPS/lib/libCatch2.so" "$TOOLCHAIN_DIR"/{packages,gpu}.sh
  describe_chosen_tools
}

# find_or_install FINDER PART
find_or_install() {
  "$1" && return
  install_part "$2" "${objections[@]}"
  "$1" || die "${objections[-1]}" "That is so even with $(part_prefix "$2") installed." \
    "If that folder is damaged, delete it. './course doctor' shows the whole picture."
}

make_scratch_folder() {
  scratch=$(mktemp -d) || die "Cannot make a temporary folder in ${TMPDIR:-/tmp}."
  trap 'rm -rf "$scratch"' EXIT
}

choose_toolchain() {
  make_scratch_folder
  if [[ -n ${KERNELCRAFT_NVCC:-} ]]; then
    find_cuda || die "${objections[0]}" 'It was named by KERNELCRAFT_NVCC. Unset that to have one chosen.'
  else
    find_or_install find_cuda "$(pinned_cuda_part)"
  fi
  find_or_install find_compiler "$(pinned_gcc_part)"
  find_or_install find_build_tools tools
  find_or_install find_libraries tools
  rm -rf "$scratch"
}

remember_choice() {
  archs=$(detect_gpus "$nvcc" && archs_to_build "$nvcc")
  saved_choice_key=$(choice_key)
  remember "$STATE/choice" saved_choice_key "${CHOICE_VARIABLES[@]}"
}

# Sets the CHOICE_VARIABLES. Needs lock_build.
ensure_toolchain() {
  recall_gpus
  if [[ -f $STATE/choice ]]; then
    # shellcheck source=/dev/null
    source "$STATE/choice"
    [[ $(choice_key 2>/dev/null) != "$saved_choice_key" ]] || return 0
  fi
  choose_toolchain
  remember_choice
}
