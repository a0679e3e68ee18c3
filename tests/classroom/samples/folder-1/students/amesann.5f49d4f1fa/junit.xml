<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Homework 1">
  <testsuite name="amesann" tests="2" failures="1" errors="0" skipped="0">
    <testcase classname="amesann" name="vector-add">
      <system-out>Points: correctness 6 of 6; speed 4 of 4.
File: vector-add.cu
No gain could be measured, so the points for speed follow the efficiency checks.

vector-add  vector-add.cu  on Kernelcraft simulator, seed 2472977282
  pass  build        compiles
  pass  build        follows the exercise's rules
  pass  build        defines the API
  pass  build        does its work on the GPU
  pass  correctness  adds short vectors of awkward lengths
  skip  correctness  adds long vectors
        Large, so it is simulated only with --all-sizes.
  pass  correctness  stays right while it is measured
  pass  safety       has no races or bad accesses (simulated)
  pass  safety       writes only inside its buffers
  pass  safety       leaves its inputs unchanged
  pass  efficiency   gives the whole GPU work
  skip  speed        beats a single block
        The simulator measures no time. That needs a GPU.

Passed. 2 checks could not be made here.
</system-out>
    </testcase>
    <testcase classname="amesann" name="transpose">
      <failure message="not handed in">No verdict: not handed in.
No file is called transpose.cu or defines the exercise's function.</failure>
    </testcase>
  </testsuite>
</testsuites>
