# shellcheck shell=bash
# Only the commands for a class need libarchive and ICU, so those are fetched for them and for their tests.

is_class_command() { [[ ${1:-} =~ ^(grade|pack|submit|term)$ ]]; }

tests_class_commands() { [[ $# == 1 || "$*" =~ --full|programs|class ]]; }

# Prints the prefix of a libarchive that Meson would not find by itself, if there is one.
libarchive_prefix() {
  if [[ -d $DEPS/libarchive ]]; then
    echo "$DEPS/libarchive"
  elif part_is_installed libarchive; then
    part_prefix libarchive
  fi
}

ensure_libarchive() {
  [[ -n $(libarchive_prefix) ]] ||
    "$cxx" -E -x c++ -include archive.h -include unicode/utrans.h /dev/null &>/dev/null ||
    install_part libarchive 'Grading needs libarchive and ICU, whose headers are not installed.'
}
