# Grades the answers in workspace/ on every push. To grade speed, set the repository variable
# KERNELCRAFT_RUNNER to the label of a self-hosted runner that has a GPU.
name: Grade
on: [push, workflow_dispatch]
permissions:
  contents: read

jobs:
  grade:
    runs-on: ${{ vars.KERNELCRAFT_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: ~/.cache/kernelcraft
          key: toolchain-${{ runner.arch }}-${{ hashFiles('tools/toolchain/packages.sh') }}
      - name: Grade
        run: |
          mkdir -p workspace
          ./course grade workspace --assignment assignment.toml --out "$RUNNER_TEMP/grades" --one --platform-isolates
          cat "$RUNNER_TEMP/grades/summary.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: feedback
          path: |
            ${{ runner.temp }}/grades/junit.xml
            ${{ runner.temp }}/grades/students/*/feedback.html
