#!/usr/bin/env bash
# Runs once, as root, when the platform builds its image. It installs and builds everything, so
# that grading needs neither the network nor time to compile the course.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

missing=()
for program in curl g++ python3; do
  type -P "$program" >/dev/null || missing+=("$program")
done
if ((${#missing[@]})); then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates "${missing[@]}"
fi

# A platform may unpack the zip without its permissions.
grep -rlZ -m 1 '^#!/' "$here" --exclude-dir=cache --exclude-dir=.build | xargs -0 chmod +x

# Not in a home folder, which the grading user may not be able to read.
export KERNELCRAFT_CACHE=${KERNELCRAFT_CACHE:-$here/cache}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$here/course/course" grade "$here/starters" --assignment "$here/course/assignment.toml" \
  --out "$scratch/grades" --one --platform-isolates
