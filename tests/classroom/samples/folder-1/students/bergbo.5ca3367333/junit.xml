<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Homework 1">
  <testsuite name="bergbo" tests="2" failures="2" errors="0" skipped="0">
    <testcase classname="bergbo" name="vector-add">
      <failure message="failed build: compiles">Points: correctness 0 of 6; speed 0 of 4.
File: vector-add.cu

vector-add  vector-add.cu
  FAIL  build        compiles
        vector-add.cu:1: error: declaration is incompatible with &quot;void vector_add(const float *, const float *, float *, std::size_t, cudaStream_t)&quot; (declared at line 8 of exercise/api.hpp)
          void vector_add(
               ^

        vector-add.cu:1: error: incomplete type &quot;void&quot; is not allowed
          void vector_add(
               ^

        At end of source: error: expected an expression

        At end of source: error: expected a &quot;)&quot;

        At end of source: error: expected a &quot;;&quot;
  skip  correctness  all checks

Failed. Repeat this run: ./course check vector-add --seed 1908955168
</failure>
    </testcase>
    <testcase classname="bergbo" name="transpose">
      <failure message="not handed in">No verdict: not handed in.
No file is called transpose.cu or defines the exercise's function.</failure>
    </testcase>
  </testsuite>
</testsuites>
