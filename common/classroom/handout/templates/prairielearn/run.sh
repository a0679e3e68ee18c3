#!/usr/bin/env bash
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
exec "$here/grade-one" /grade/student prairielearn.json /grade/results/results.json
