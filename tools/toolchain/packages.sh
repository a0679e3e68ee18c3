# shellcheck shell=bash
# The pinned conda-forge packages, in parts that are installed separately and only when missing.

CACHE=${KERNELCRAFT_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/kernelcraft}
[[ $CACHE == /* ]] || CACHE=$PWD/$CACHE

LIBRARY_LIST=${BASH_SOURCE[0]%/*}/libraries.txt

# For the releases of CUDA that the course installs. Beside another toolkit, a part has its version.
declare -gA CUDA_PINS=(
  ['cuda-nvcc-impl 12.9']='==12.9.86' ['cuda-nvcc-impl 13.0']='==13.0.88'
  ['cuda-cudart-dev 12.9']='==12.9.79' ['cuda-cudart-dev 13.0']='==13.0.96'
  ['cuda-cuobjdump 12.9']='==12.9.82' ['cuda-cuobjdump 13.0']='==13.0.85'
  ['cuda-nvdisasm 12.9']='==12.9.88' ['cuda-nvdisasm 13.0']='==13.0.85'
  ['cuda-nvrtc-dev 12.9']='==12.9.86' ['cuda-nvrtc-dev 13.0']='==13.0.88'
  ['libcublas-dev 12.9']='==12.9.1.4' ['libcublas-dev 13.0']='==13.1.0.3'
  ['cuda-nvtx-dev 12.9']='==12.9.79' ['cuda-nvtx-dev 13.0']='==13.0.85'
  ['cuda-profiler-api 12.9']='==12.9.79' ['cuda-profiler-api 13.0']='==13.0.85'
  ['libcufft-dev 12.9']='==11.4.1.4' ['libcufft-dev 13.0']='==12.0.0.61'
  ['libcurand-dev 12.9']='==10.3.10.19' ['libcurand-dev 13.0']='==10.4.0.35'
  ['libcusolver-dev 12.9']='==11.7.5.82' ['libcusolver-dev 13.0']='==12.0.4.66'
  ['libcusparse-dev 12.9']='==12.5.10.65' ['libcusparse-dev 13.0']='==12.6.3.3'
  ['libnpp-dev 12.9']='==12.4.1.87' ['libnpp-dev 13.0']='==13.0.1.2'
)

conda_platform() {
  case $HOSTTYPE in
    x86_64) echo linux-64 ;;
    aarch64) echo linux-aarch64 ;;
    *) die "CUDA exists for x86_64 and aarch64 processors only, and this one is $HOSTTYPE." ;;
  esac
}

# describe_part PART: sets part_title, part_size (on disk) and part_specs.
describe_part() {
  local version=${1#*-} platform package i
  case $1 in
    tools)
      part_title='Meson, Ninja and the C++ libraries' part_size='220 MB'
      # Newer codec headers would need a newer driver for NVENC.
      part_specs=(meson==1.12.0 ninja==1.13.2 pkg-config==0.29.2 catch2==3.16.0 cli11==2.7.2
        tomlplusplus==3.3.0 nlohmann_json==3.12.0 fmt==12.2.0 ffnvcodec-headers==12.2.72.0)
      ;;
    gcc-*)
      platform=$(conda_platform) || exit
      part_title="g++ $version" part_size='750 MB'
      part_specs=("gxx_impl_$platform=$version.4.0" "sysroot_$platform=2.28")
      ;;
    cuda-*)
      part_title="the CUDA $version compiler and runtime" part_size='400 MB'
      part_specs=("cuda-version=$version" cuda-nvcc-impl cuda-cudart-dev cuda-cuobjdump cuda-nvdisasm)
      ;;
    cuobjdump-*)
      part_title="cuobjdump and nvdisasm for CUDA $version" part_size='40 MB'
      part_specs=("cuda-version=$version" cuda-cuobjdump cuda-nvdisasm)
      ;;
    libarchive)
      part_title='libarchive and ICU' part_size='120 MB'
      part_specs=(libarchive==3.8.9 icu==78.3)
      ;;
    debugger)
      part_title='libdwarf and libedit' part_size='20 MB'
      part_specs=(libdwarf-dev==2.1.0 libedit==3.1.20260512)
      ;;
    book)
      part_title=mdBook part_size='20 MB'
      part_specs=(mdbook==0.5.2)
      ;;
    notebook)
      part_title='a Jupyter kernel' part_size='350 MB'
      part_specs=(python==3.13.16 ipykernel==7.4.0 nbclient==0.11.0)
      ;;
    workbooks)
      part_title='calamine, which reads workbooks,' part_size='250 MB'
      part_specs=(python==3.13.16 python-calamine==0.6.1)
      ;;
    language-model)
      part_title="Hugging Face's libraries for downloads and tokenizers" part_size='260 MB'
      part_specs=(python==3.12.15 huggingface_hub==1.32.0 tokenizers==0.23.3 safetensors==0.8.0 jinja2==3.1.6)
      ;;
    lint)
      part_title='clang-format, clang-tidy, ShellCheck, Ruff and mypy' part_size='1.2 GB'
      # clang-tidy needs the built-in headers in clang-22.
      part_specs=(clang-tools==22.1.0 clang-22==22.1.5 shellcheck==0.11.0 ruff==0.16.9 mypy==2.3.0)
      ;;
    *)
      IFS='|' read -r _ part_title part_size package < <(grep "^${1%%-*}|" "$LIBRARY_LIST") ||
        die "There is no toolchain part called '$1'."
      part_title+=" for CUDA $version" part_specs=("cuda-version=$version" "$package")
      ;;
  esac
  for i in "${!part_specs[@]}"; do part_specs[i]+=${CUDA_PINS[${part_specs[i]} $version]:-}; done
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
