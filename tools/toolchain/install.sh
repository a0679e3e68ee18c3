# shellcheck shell=bash
# Installs a part from conda-forge into the cache, with whatever client can be had.

MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
declare -A MICROMAMBA_SHA256=(
  [x86_64]=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
  [aarch64]=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
)

download() {
  if type -P curl >/dev/null; then
    curl --fail --silent --show-error --location --connect-timeout 15 --output "$2" "$1"
  elif type -P wget >/dev/null; then
    wget --no-verbose --tries=1 --timeout=15 --output-document="$2" "$1"
  else
    echo 'Neither curl nor wget is installed.'
    return 1
  fi
}

# Nothing that was downloaded runs before its checksum is known to be right.
fetch_micromamba() {
  local target=$1 url=${KERNELCRAFT_MICROMAMBA_URL:-$MICROMAMBA_RELEASE/micromamba-$(conda_platform)}
  local expected=${KERNELCRAFT_MICROMAMBA_SHA256:-${MICROMAMBA_SHA256[$HOSTTYPE]}} found
  download "$url" "$target.part" && found=$(sha256sum <"$target.part") || return
  if [[ ${found%% *} != "${expected,,}" ]]; then
    rm "$target.part"
    echo "$url has the SHA-256 ${found%% *}, and not $expected."
    return 1
  fi
  chmod +x "$target.part" && mv "$target.part" "$target"
}

fetch_rattler() {
  rm -rf "$1.part"
  python3 -m pip install --only-binary=:all: --retries=1 --target "$1.part" \
    --require-hashes --requirement "$TOOLCHAIN_DIR/rattler.txt" && mv "$1.part" "$1"
}

# Sets conda_client to a command that takes conda's `create` arguments.
obtain_conda_client() {
  local found micromamba=$CACHE/checked-micromamba-$HOSTTYPE rattler=$CACHE/checked-rattler-$HOSTTYPE
  local rattler_client=(env "PYTHONPATH=$rattler" python3 "$TOOLCHAIN_DIR/rattler_create.py")
  if found=$(type -P micromamba || type -P mamba || type -P conda || type -P "$micromamba"); then
    conda_client=("$found")
  elif [[ -d $rattler ]]; then
    conda_client=("${rattler_client[@]}")
  elif run_logged 'Fetching the micromamba installer (18 MB)' "$CACHE/micromamba.log" \
    fetch_micromamba "$micromamba"; then
    conda_client=("$micromamba")
  elif python3 -m pip --version &>/dev/null &&
    run_logged 'That failed. Fetching the py-rattler installer with pip (90 MB)' "$CACHE/rattler.log" \
      fetch_rattler "$rattler"; then
    conda_client=("${rattler_client[@]}")
  else
    explain_missing_client
  fi
}

offline_advice() {
  echo "Offline? Run 'tools/export-deps deps' on a connected machine and copy deps/ here (docs/setup.md)."
}

explain_missing_client() {
  local cause
  cause="No conda client is installed, and micromamba could not be fetched: $(tail -n 1 "$CACHE/micromamba.log")"
  if ! type -P curl >/dev/null && ! type -P wget >/dev/null; then
    die "$cause" "To mend it: $(system_install_command curl)"
  elif ! python3 -m pip --version &>/dev/null; then
    die "$cause" "To go through pip instead: $(system_install_command python3-pip)" "$(offline_advice)"
  fi
  die "$cause" "pip failed too: $(tail -n 1 "$CACHE/rattler.log")" "$(offline_advice)"
}

system_install_command() {
  local manager sudo='sudo '
  ((EUID != 0)) || sudo=''
  for manager in dnf zypper; do
    if type -P "$manager" >/dev/null; then
      echo "$sudo$manager install $1"
      return
    fi
  done
  if type -P pacman >/dev/null; then
    echo "${sudo}pacman -S ${1/python3/python}"
  else
    echo "${sudo}apt-get install $1"
  fi
}

# conda-forge's g++ has its own folder written into its link options, where a space splits it.
escape_spaces_in_gcc_specs() {
  local file specs escaped=${1// /\\ }
  [[ $1 == *' '* ]] || return 0
  for file in "$1"/lib/gcc/*/*/specs; do
    [[ -f $file ]] || continue
    specs=$(<"$file")
    printf '%s\n\n' "${specs//"$1"/"$escaped"}" >"$file"
  done
}

# install_part PART [REASON...]: does nothing if it is there already.
install_part() {
  part_is_installed "$1" && return
  local prefix part_title part_size part_specs conda_client lock cures
  describe_part "$1"
  prefix=$(part_prefix "$1")
  if (($# > 1)); then say "${@:2}"; fi
  say "Installing $part_title from conda-forge into $prefix (about $part_size on disk)."
  mkdir -p "$CACHE" 2>/dev/null && [[ -w $CACHE ]] ||
    die "Cannot write to $CACHE." 'Set KERNELCRAFT_CACHE to a folder that you can write to.'

  # Several copies of the course share one cache.
  exec {lock}>"$CACHE/install.lock"
  flock -n "$lock" || { say 'Waiting for another installation to finish...' && flock "$lock"; }
  if ! part_is_installed "$1"; then
    obtain_conda_client
    rm -rf "$prefix" "$CACHE/downloads"
    if ! run_logged 'Downloading and unpacking' "$CACHE/install.log" \
      env MAMBA_ROOT_PREFIX="$CACHE/downloads" CONDA_PKGS_DIRS="$CACHE/downloads/pkgs" \
      CONDA_ALLOW_SOFTLINKS=false CONDA_REGISTER_ENVS=false MAMBA_REGISTER_ENVS=false \
      "${conda_client[@]}" create --yes --prefix "$prefix" \
      --override-channels --channel conda-forge "${part_specs[@]}"; then
      show_log "$CACHE/install.log"
      cures=('Check the network and the free disk space, then run the same command again.')
      if [[ $1 == tools ]]; then cures+=("$(offline_advice)"); fi
      die "Could not install $part_title." "${cures[@]}"
    fi
    rm -rf "$CACHE/downloads"
    escape_spaces_in_gcc_specs "$prefix"
    touch "$prefix/.complete"
  fi
  exec {lock}>&-
}
