# shellcheck shell=bash
# What GPUs and driver this machine has, and which architectures to build for.

OLDEST_ARCH=75
# Without a GPU, answers may use what the GPU that grades them offers.
GRADING_ARCH=90

# The tests point this at a folder, so that the machine's own GPU and toolkit stay out of sight.
SYSTEM_ROOT=${KERNELCRAFT_SYSTEM_ROOT:-}

# WSL keeps nvidia-smi in a folder that is often not on PATH.
find_nvidia_smi() {
  type -P nvidia-smi || type -P "$SYSTEM_ROOT/usr/lib/wsl/lib/nvidia-smi"
}

# detect_gpus [NVCC]: sets gpu_names, gpu_archs (as in 86), driver_version, and smi_error.
detect_gpus() {
  gpu_names=() gpu_archs=() driver_version='' smi_error=''
  local smi report line
  if smi=$(find_nvidia_smi); then
    if report=$("$smi" --query-gpu=driver_version,compute_cap,name --format=csv,noheader 2>&1); then
      while IFS= read -r line; do
        [[ $line =~ ^([0-9.]+),\ ([0-9]+)\.([0-9]),\ (.*)$ ]] || continue
        driver_version=${BASH_REMATCH[1]}
        gpu_archs+=("${BASH_REMATCH[2]}${BASH_REMATCH[3]}")
        gpu_names+=("${BASH_REMATCH[4]}")
      done <<<"$report"
    else
      smi_error=${report%%$'\n'*}
    fi
  fi
  if [[ -z $driver_version && -r $SYSTEM_ROOT/sys/module/nvidia/version ]]; then
    driver_version=$(<"$SYSTEM_ROOT/sys/module/nvidia/version")
  fi
  if ((${#gpu_archs[@]} == 0)) && [[ -n ${1:-} ]]; then ask_toolkit_for_gpus "$1"; fi
}

# The folder of the real nvcc and its sibling programs. What is on PATH may be a wrapper script.
nvcc_bin_folder() {
  local settings program
  settings=$("$1" --dryrun -x cu -E /dev/null 2>&1) || true
  if [[ $settings =~ _HERE_=([^$'\n']+) ]]; then
    echo "${BASH_REMATCH[1]}"
    return
  fi
  program=$(readlink -f "$(type -P "$1")") && echo "${program%/*}"
}

# Some containers have a working GPU but no nvidia-smi.
ask_toolkit_for_gpus() {
  local folder report arch
  folder=$(nvcc_bin_folder "$1") || return 0
  report=$("$folder/__nvcc_device_query" 2>/dev/null) || return 0
  [[ $report =~ ^[0-9]+(,[0-9]+)*$ ]] || return 0
  for arch in ${report//,/ }; do
    gpu_archs+=("$arch")
    gpu_names+=('NVIDIA GPU')
  done
}

# The newest major version of CUDA that the driver runs: 0 if none will do, nothing without a driver.
driver_cuda_major() {
  [[ -n $driver_version ]] || return 0
  local branch=${driver_version%%.*}
  if ((branch >= 580)); then echo 13; elif ((branch >= 525)); then echo 12; else echo 0; fi
}

# can_use_gpu ARCH: whether both the GPU and the driver are new enough.
can_use_gpu() { (($1 >= OLDEST_ARCH)) && [[ $(driver_cuda_major) != 0 ]]; }

dotted_arch() { echo "${1%?}.${1: -1}"; }

nvcc_archs() { "$1" --list-gpu-arch 2>/dev/null | sed -n 's/^compute_\([0-9]*\)$/\1/p' | sort -n; }

check_archs_override() {
  local arch archs=${KERNELCRAFT_ARCHS:-}
  [[ -n $archs ]] || return 0
  [[ $archs =~ ^[1-9][0-9]+(,[1-9][0-9]+)*$ ]] ||
    die "KERNELCRAFT_ARCHS is '$archs', but must be a list of compute capabilities such as 86,90."
  for arch in ${archs//,/ }; do
    ((arch >= OLDEST_ARCH)) ||
      die "KERNELCRAFT_ARCHS has $arch, but the course needs $OLDEST_ARCH or newer."
  done
}

# archs_to_build NVCC: needs detect_gpus. A GPU that nvcc does not know gets the newest older
# architecture, whose PTX the driver compiles.
archs_to_build() {
  if [[ -n ${KERNELCRAFT_ARCHS:-} ]]; then
    echo "$KERNELCRAFT_ARCHS"
    return
  fi
  local known gpu arch best chosen=()
  known=$(nvcc_archs "$1")
  for gpu in "${gpu_archs[@]}"; do
    can_use_gpu "$gpu" || continue
    best=$OLDEST_ARCH
    for arch in $known; do
      if ((arch <= gpu)); then best=$arch; fi
    done
    chosen+=("$best")
  done
  printf '%s\n' "${chosen[@]:-$GRADING_ARCH}" | sort -nu | paste -sd, -
}
