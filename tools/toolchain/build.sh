# shellcheck shell=bash
# Keeps the build folder configured for the chosen toolchain, and builds in it.

# The course program takes the same lock around its own calls of Ninja.
lock_build() {
  type -P flock >/dev/null || die 'flock is missing.' "To mend it: $(system_install_command util-linux)"
  [[ $BUILD != "$ROOT" ]] || die 'KERNELCRAFT_BUILD_DIR must not be the course folder itself.'
  if ! { [[ -d $STATE ]] || mkdir -p "$STATE" 2>/dev/null; } || [[ ! -w $BUILD ]]; then
    die "Cannot write to $BUILD." 'Set KERNELCRAFT_BUILD_DIR to a folder that you can write to.'
  fi
  exec {build_lock}>>"$BUILD/build.lock"
  flock -w 1 "$build_lock" || { say 'Waiting for another build to finish...' && flock "$build_lock"; }
}

unlock_build() { exec {build_lock}>&-; }

# Only these tools join PATH: a whole conda prefix would hide the user's own Python, among others.
link_tools() {
  local name path
  rm -rf "$TOOL_LINKS"
  mkdir "$TOOL_LINKS"
  ln -s "$meson" "$TOOL_LINKS/meson"
  ln -s "$ninja" "$TOOL_LINKS/ninja"
  write_pkg_config_wrapper "$pkg_config" "$TOOL_LINKS/pkg-config"
  for name in ar nm readelf c++filt addr2line objdump; do
    if path=$(find_binutil "$name"); then ln -s "$path" "$TOOL_LINKS/$name"; fi
  done
  for name in cuobjdump nvdisasm; do
    if path=$(type -P "$(nvcc_bin_folder "$nvcc")/$name"); then ln -s "$path" "$TOOL_LINKS/$name"; fi
  done
}

# Without these files Meson starts afresh and Ninja rebuilds everything. The folder itself stays,
# since the user may have named it and the lock lives there.
forget_build() {
  rm -rf "$BUILD"/{meson-private,build.ninja,.ninja_log,.ninja_deps} "$STATE/pkgconfig"
}

run_meson_setup() {
  local search_path=$installed_pkg_config_path
  if [[ -n $library_bundle ]]; then
    search_path=$STATE/pkgconfig
    write_pkgconfig "$library_bundle" "$search_path"
  fi
  # Meson splits CXX and AR as a shell would, hence the quoting.
  CXX="'${cxx//\'/\'\\\'\'}'" AR=ar PKG_CONFIG=pkg-config PKG_CONFIG_PATH=$search_path \
    meson setup "$BUILD" "$ROOT" "$@"
}

# ensure_configured [MESON_OPTION...]: puts the chosen tools on PATH and configures the build, if
# need be. Needs ensure_toolchain.
ensure_configured() {
  local tools options saved_tools='' saved_options='' werror=false reconfigure=()
  if [[ ${KERNELCRAFT_WERROR:-} == 1 ]]; then werror=true; fi
  options=("-Dnvcc=$nvcc" "-Dgpu_archs=$archs" "-Dlibarchive=$(libarchive_prefix)" "-Dwerror=$werror" "$@")
  # Meson refuses an option that it did not know at the first set-up, so the names count as tools.
  tools="$ROOT $BUILD $installed_pkg_config_path ${options[*]%%=*} $(describe_chosen_tools)"
  # shellcheck source=/dev/null
  if [[ -f $STATE/configured && -f $BUILD/build.ninja ]]; then source "$STATE/configured"; fi

  # Meson looks these up again whenever Ninja regenerates the build.
  unset AR PKG_CONFIG NINJA
  if [[ $tools == "$saved_tools" && ${options[*]} == "$saved_options" ]]; then
    PATH=$TOOL_LINKS:$PATH
    return
  fi

  # The record goes first and comes back last, so a set-up that is killed starts afresh next time.
  rm -f "$STATE/configured"
  if [[ $tools == "$saved_tools" ]]; then
    reconfigure=(--reconfigure)
  else
    forget_build
    link_tools
  fi
  PATH=$TOOL_LINKS:$PATH
  if ! run_logged "Setting up the build for CUDA $cuda_version (sm_${archs//,/, sm_})" "$STATE/setup.log" \
    run_meson_setup "${reconfigure[@]}" "${options[@]}"; then
    rm -f "$STATE/choice"
    show_log "$STATE/setup.log"
    die 'Meson could not set up the build.' "'./course doctor' may tell why."
  fi
  saved_tools=$tools saved_options=${options[*]}
  remember "$STATE/configured" saved_tools saved_options
}

# build_target TARGET LABEL: is silent if there is nothing to do. Needs ensure_configured.
build_target() {
  [[ $(ninja -C "$BUILD" -n "$1" 2>&1) == *'no work to do'* ]] && return
  # Ninja would start more jobs than there are cores, and these are large and never wait.
  NINJA_STATUS='[%f/%t] ' run_logged "$2" "$STATE/build.log" ninja -C "$BUILD" -j "$(nproc)" "$1" && return
  show_log "$STATE/build.log"
  return 1
}
