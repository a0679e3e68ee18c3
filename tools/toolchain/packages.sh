# shellcheck shell=bash
# The pinned conda-forge packages, in parts that are installed separately and only when missing.

CACHE=${KERNELCRAFT_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/kernelcraft}
[[ $CACHE == /* ]] || CACHE=$PWD/$CACHE

conda_platform() {
  case $HOSTTYPE in
    x86_64) echo linux-64 ;;
    aarch64) echo linux-aarch64 ;;
    *) die "CUDA exists for x86_64 and aarch64 processors only, and this one is $HOSTTYPE." ;;
  esac
}

# describe_part PART: sets part_title, part_size (on disk) and part_specs.
describe_part() {
  local version=${1#*-} platform
  case $1 in
    tools)
      part_title='Meson, Ninja and the C++ libraries' part_size='220 MB'
      part_specs=(meson=1.12 ninja=1.13 pkg-config=0.29 catch2=3.16 cli11=2.7 tomlplusplus=3.3
        nlohmann_json=3.12 fmt=12.2 ffnvcodec-headers=13.0)
      ;;
    gcc-*)
      platform=$(conda_platform) || exit
      part_title="g++ $version" part_size='750 MB'
      part_specs=("gxx_impl_$platform=$version" "sysroot_$platform=2.28")
      ;;
    cuda-*)
      part_title="the CUDA $version compiler and runtime" part_size='400 MB'
      part_specs=("cuda-version=$version" cuda-nvcc-impl cuda-cudart-dev cuda-cuobjdump cuda-nvdisasm)
      ;;
    cublas-*)
      part_title="cuBLAS for CUDA $version" part_size='1.1 GB'
      part_specs=("cuda-version=$version" libcublas-dev)
      ;;
    cusparse-*)
      part_title="cuSPARSE for CUDA $version" part_size='400 MB'
      part_specs=("cuda-version=$version" libcusparse-dev)
      ;;
    npp-*)
      part_title="NPP for CUDA $version" part_size='250 MB'
      part_specs=("cuda-version=$version" libnpp-dev)
      ;;
    nvrtc-*)
      part_title="NVRTC for CUDA $version" part_size='250 MB'
      part_specs=("cuda-version=$version" cuda-nvrtc-dev)
      ;;
    cuobjdump-*)
      part_title="cuobjdump and nvdisasm for CUDA $version" part_size='40 MB'
      part_specs=("cuda-version=$version" cuda-cuobjdump cuda-nvdisasm)
      ;;
    libarchive)
      part_title='libarchive and ICU' part_size='120 MB'
      part_specs=(libarchive=3.8 icu=78)
      ;;
    workbooks)
      part_title='calamine, which reads workbooks,' part_size='250 MB'
      part_specs=(python=3.13 python-calamine=0.6)
      ;;
    lint)
      part_title='clang-format, clang-tidy, ShellCheck, Ruff and mypy' part_size='1.2 GB'
      # clang-tidy needs the built-in headers in clang-22.
      part_specs=(clang-tools=22 clang-22 shellcheck=0.11 ruff=0.16 mypy=2.3)
      ;;
    *) die "There is no toolchain part called '$1'." ;;
  esac
}

# The folder's name follows the pins, so that changing one installs afresh, and so that machines
# of different kinds can share a home folder.
part_prefix() {
  local part_title part_size part_specs digest
  describe_part "$1"
  digest=$(cksum <<<"$HOSTTYPE ${part_specs[*]}")
  printf '%s/%s-%08x\n' "$CACHE" "$1" "${digest%% *}"
}

# The marker is written last, so an installation that was killed does not count.
part_is_installed() { [[ -f $(part_prefix "$1")/.complete ]]; }
