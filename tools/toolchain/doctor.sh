# shellcheck shell=bash
# ./course doctor: says what the machine has, what does not fit, and the cure. It installs nothing.

problems=0

# finding ok|note|problem TOPIC TEXT [LINE...]
finding() {
  local colour=32
  case $1 in
    note) colour=33 ;;
    problem) colour='1;31' problems=$((problems + 1)) ;;
  esac
  paint 1 "$colour" "$(printf '%-8s' "$1")"
  printf ' %-13s %s\n' "$2" "$3"
  shift 3
  if (($#)); then printf '                       %s\n' "$@"; fi
}

install_cure() {
  local part_title part_size part_specs
  describe_part "$1"
  if part_is_installed "$1"; then
    echo "Cure: delete $(part_prefix "$1") and run ./course, which installs it again."
  else
    echo "Cure: run ./course, which installs $part_title (about $part_size) into $CACHE."
  fi
}

passed_over() {
  if ((${#objections[@]})); then finding note "$1" "${objections[@]/#/Passed over: }"; fi
}

driver_cure() {
  if grep -qsi microsoft "$SYSTEM_ROOT/proc/sys/kernel/osrelease"; then
    echo "install NVIDIA's current driver in Windows (never inside WSL), then run 'wsl --shutdown'."
  else
    echo "install NVIDIA's driver, 580 or newer, from your distribution, then reboot."
  fi
}

examine_driver() {
  if [[ $smi_error == *'version mismatch'* ]]; then
    finding note Driver 'The driver was updated, but the old one is still loaded.' 'Cure: reboot.'
  elif [[ -n $smi_error ]]; then
    finding note Driver "nvidia-smi fails: $smi_error" "Cure: $(driver_cure)"
  elif [[ -z $driver_version ]] && ((${#gpu_archs[@]})); then
    finding ok Driver 'present, of unknown version (nvidia-smi is missing)'
  elif [[ -z $driver_version ]]; then
    finding note Driver 'No NVIDIA driver was found.' "If this machine has an NVIDIA GPU, $(driver_cure)" \
      "A container must be started with '--gpus all'."
  elif (($(driver_cuda_major) == 0)); then
    finding note Driver "$driver_version is too old for CUDA 12, which needs 525, so the GPU cannot be used." \
      "Cure: $(driver_cure)"
  else
    finding ok Driver "$driver_version, which runs programs built with CUDA up to $(driver_cuda_major).x"
  fi
}

examine_gpus() {
  local i description
  ((${#gpu_archs[@]})) || finding note GPU 'None found. Answers run on the simulator, and checks that need a GPU are skipped.'
  for i in "${!gpu_archs[@]}"; do
    description="${gpu_names[i]}, compute capability $(dotted_arch "${gpu_archs[i]}")"
    if ((gpu_archs[i] < OLDEST_ARCH)); then
      finding note GPU "$description, is too old: the course needs $(dotted_arch "$OLDEST_ARCH") or newer." \
        'Checks that need a GPU are skipped on it. docs/setup.md shows how to use Colab instead.'
    else
      finding ok GPU "$description"
    fi
  done
}

examine_toolkit() {
  if find_cuda; then
    finding ok 'CUDA toolkit' "$cuda_version, $nvcc"
    passed_over 'CUDA toolkit'
    return
  elif [[ -n ${KERNELCRAFT_NVCC:-} ]]; then
    finding problem 'CUDA toolkit' "${objections[@]}" 'Cure: unset KERNELCRAFT_NVCC, which names it.'
  else
    finding problem 'CUDA toolkit' "${objections[@]}" "$(install_cure "$(pinned_cuda_part)")"
  fi
  return 1
}

examine_architectures() {
  local building gpu arch best
  building=$(archs_to_build "$nvcc")
  finding ok Architecture "building for sm_${building//,/, sm_}"
  for gpu in "${gpu_archs[@]}"; do
    can_use_gpu "$gpu" || continue
    best=0
    for arch in ${building//,/ }; do
      if ((arch <= gpu && arch > best)); then best=$arch; fi
    done
    if ((best == 0)); then
      finding problem Architecture "Code for sm_$building cannot run on this sm_$gpu GPU." \
        'Cure: unset KERNELCRAFT_ARCHS.'
    elif ((best != gpu)); then
      finding note Architecture "The sm_$gpu GPU will run code meant for sm_$best, without its newest features." \
        'Native code needs a toolkit that knows this GPU, and KERNELCRAFT_ARCHS unset.'
    fi
  done
}

examine_compiler() {
  if ! find_compiler; then
    finding problem 'Host compiler' "${objections[@]}" "$(install_cure "$(pinned_gcc_part)")"
    return 1
  fi
  finding ok 'Host compiler' "g++ $("$cxx" -dumpfullversion), $cxx"
  passed_over 'Host compiler'
}

examine_build_tools() {
  if ! find_build_tools; then
    finding problem 'Build tools' "${objections[@]}" "$(install_cure tools)" "$(offline_advice)"
    return 1
  fi
  finding ok 'Build tools' \
    "Meson $("$meson" --version), Ninja $("$ninja" --version), pkg-config $("$pkg_config" --version)"
}

examine_libraries() {
  if ! find_libraries; then
    finding problem Libraries "${objections[@]}" "$(install_cure tools)" "$(offline_advice)"
    return 1
  fi
  finding ok Libraries "Catch2, CLI11, fmt, nlohmann_json, toml++ and ffnvcodec, from ${library_bundle:-the system}"
  if [[ -d $DEPS && $library_bundle != "$DEPS" ]]; then finding note Libraries "Passed over: ${objections[0]}"; fi
}

examine_extras() {
  local tool library missing='' absent=''
  for library in $(vendor_libraries); do
    has_vendor_library "$library" || absent+=", $library"
  done
  if [[ -z $absent ]]; then
    finding ok 'Vendor libs' present
  else
    finding note 'Vendor libs' "Not installed: ${absent#, }. A command that needs one fetches it."
  fi
  for tool in compute-sanitizer ncu nsys; do
    type -P "$tool" >/dev/null || [[ -x $(nvcc_bin_folder "$nvcc")/$tool ]] || missing+=", $tool"
  done
  if [[ -z $missing ]]; then
    finding ok Profilers 'compute-sanitizer, ncu and nsys'
  else
    finding note Profilers "Not found: ${missing#, }. No check needs them, only the profiling guide." \
      "They come with NVIDIA's full CUDA Toolkit; put its bin folder on PATH."
  fi
}

build_gpu_probe() {
  lock_build
  recall_gpus
  remember_choice
  ensure_configured
  build_target gpu-probe 'Building a test kernel'
}

run_gpu_probe() {
  local output status=0
  output=$(timeout 60 "$BUILD/gpu-probe" 2>&1) || status=$?
  case $status in
    0) finding ok 'Test kernel' "$output" ;;
    77) finding note 'Test kernel' "No kernel can run: $output." ;;
    124) finding problem 'Test kernel' 'The GPU did not answer within a minute.' 'Cure: reboot.' ;;
    *) finding problem 'Test kernel' "${output:-It ended with status $status.}" ;;
  esac
}

doctor() {
  local usage='usage: ./course doctor' has_compiler=false
  case $* in
    '') ;;
    -h | --help)
      printf '%s\n' "$usage" 'Checks the driver, GPU, compilers and tools, and says how to mend them.'
      return
      ;;
    *) die "doctor takes no arguments, but got '$*'." "$usage" ;;
  esac

  make_scratch_folder
  detect_gpus "${KERNELCRAFT_NVCC:-nvcc}"
  examine_driver
  examine_gpus
  if examine_toolkit; then
    examine_architectures
    if examine_compiler; then has_compiler=true; fi
    examine_extras
  fi
  if examine_build_tools && $has_compiler && examine_libraries; then
    if (build_gpu_probe); then
      run_gpu_probe
    else
      finding problem 'Test kernel' 'It did not build, for the reason above.'
    fi
  fi

  echo
  if ((problems)); then
    echo 'The course cannot run yet: see each line marked "problem".'
    return 2
  fi
  echo 'The course can run.'
}
