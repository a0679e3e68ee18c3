# shellcheck shell=bash
# Finds Meson, Ninja, pkg-config and the C++ libraries: installed, in deps/, or in the cache.

LIBRARY_REQUIREMENTS=('catch2 >= 3.3' 'catch2-with-main >= 3.3' 'CLI11 >= 2.1' 'fmt >= 9' 'nlohmann_json >= 3.10'
  'ffnvcodec >= 12.1')

version_at_least() { printf '%s\n' "$2" "$1" | sort -VC; }

# The folders with conda-forge's builds in them, one a line.
bundles() {
  if [[ -d $DEPS ]]; then echo "$DEPS"; fi
  if part_is_installed tools; then part_prefix tools; fi
}

tool_candidates() {
  local bundle
  type -P "$1" || true
  while IFS= read -r bundle; do
    # conda-forge's pkg-config is a wrapper that breaks on spaces, around pkg-config.bin.
    type -P "$bundle/bin/$1.bin" || type -P "$bundle/bin/$1" || true
  done < <(bundles)
}

# find_tool VARIABLE NAME OLDEST_VERSION: adds to objections if there is none.
find_tool() {
  local candidate version objection="$2 was not found."
  while IFS= read -r candidate; do
    if ! version=$("$candidate" --version 2>/dev/null </dev/null); then
      objection="$candidate does not run."
    elif version_at_least "$version" "$3"; then
      printf -v "$1" %s "$candidate"
      return
    else
      objection="$candidate is version $version, and the course needs $3 or newer."
    fi
  done < <(tool_candidates "$2")
  objections+=("$objection")
}

# Sets meson, ninja and pkg_config, or fails with objections.
find_build_tools() {
  objections=() meson='' ninja='' pkg_config=''
  find_tool meson meson 1.4.1
  find_tool ninja ninja 1.10
  find_tool pkg_config pkg-config 0.29
  ((${#objections[@]} == 0))
}

# Prints why the libraries on this pkg-config search path will not do, or nothing if they will.
libraries_objection() {
  local -x PKG_CONFIG_PATH=$1
  local requirement missing='' flags flag rpaths=() output
  for requirement in "${LIBRARY_REQUIREMENTS[@]}"; do
    "$pkg_config" --exists "$requirement" || missing+=", $requirement"
  done
  if [[ -n $missing ]]; then
    echo "lack ${missing#, }"
    return
  fi
  # shellcheck disable=SC2162  # pkg-config escapes spaces with backslashes.
  LC_ALL=C read -a flags < <("$pkg_config" --cflags --libs "${LIBRARY_MODULES[@]}")
  for flag in "${flags[@]}"; do
    if [[ $flag == -L* ]]; then rpaths+=(-Xlinker -rpath -Xlinker "${flag#-L}"); fi
  done
  if ! output=$("$cxx" -std=c++20 -o "$scratch/library_probe" "$TOOLCHAIN_DIR/library_probe.cpp" \
    "${flags[@]}" "${rpaths[@]}" 2>&1 && "$scratch/library_probe" 2>&1); then
    echo "do not work with $cxx: $(first_error "$output")"
  fi
}

try_library_bundle() {
  local objection='are incomplete'
  if write_pkgconfig "$1" "$scratch/pkgconfig"; then objection=$(libraries_objection "$scratch/pkgconfig"); fi
  if [[ -n $objection ]]; then
    objections+=("The libraries in $1 $objection.")
    return 1
  fi
  library_bundle=$1
}

# Sets library_bundle (empty for the installed libraries) and installed_pkg_config_path, or fails
# with objections. A deps/ folder was put there on purpose, so it comes first.
find_libraries() {
  local objection
  objections=() library_bundle='' installed_pkg_config_path=''
  [[ -d $DEPS ]] && try_library_bundle "$DEPS" && return
  objection=$(libraries_objection "${PKG_CONFIG_PATH:-}")
  if [[ -z $objection ]]; then
    installed_pkg_config_path=${PKG_CONFIG_PATH:-}
    return
  fi
  objections+=("The installed libraries $objection.")
  part_is_installed tools && try_library_bundle "$(part_prefix tools)"
}
