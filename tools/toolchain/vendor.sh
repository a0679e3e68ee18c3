# shellcheck shell=bash
# Parts of the toolkit that few commands need. Some are larger than the compiler, so each is fetched
# on first use, and linked into one folder of the build.

vendor_libraries() { sed -n 's/^\([a-z_]*\)|.*/\1/p' "$LIBRARY_LIST"; }

# fetch_vendor_part NAME CUDA_VERSION FOLDER
fetch_vendor_part() {
  local prefix kind file
  install_part "$1-$2" "This needs $1, which the CUDA toolkit here lacks."
  prefix=$(part_prefix "$1-$2")
  mkdir -p "$3"/{bin,include,lib}
  # The headers come last, because a header is the sign that its library is there.
  for kind in lib include; do
    for file in "$prefix/$CUDA_TARGET_DIR/$kind"/*; do
      if [[ -e $file ]]; then ln -sfn "$file" "$3/$kind/"; fi
    done
  done
  for file in "$prefix"/bin/{nvdisasm,cuobjdump}; do
    if [[ -e $file ]]; then ln -sf "$file" "$3/bin/"; fi
  done
}

# fetch_debugger_libraries BUILD_FOLDER: links them where common/sim/debugger/meson.build looks.
fetch_debugger_libraries() {
  local prefix=$DEPS/debugger link=$1/debugger-libraries
  if [[ ! -d $prefix ]]; then
    install_part debugger 'The debugger needs two libraries of its own.'
    prefix=$(part_prefix debugger)
  fi
  [[ $(readlink "$link") == "$prefix" ]] || ln -sfn "$prefix" "$link"
}

vendor_folder() { echo "$BUILD/vendor-$cuda_version"; }

has_vendor_library() {
  local header=$1.h
  case $1 in
    cusolver) header=cusolverDn.h ;;
    nvtx) header=nvtx3/nvToolsExt.h ;;
  esac
  [[ -f $cuda_prefix/include/$header || -f $(vendor_folder)/include/$header ]]
}
