<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Homework 1">
  <testsuite name="dunndi" tests="2" failures="2" errors="0" skipped="0">
    <testcase classname="dunndi" name="vector-add">
      <failure message="not handed in">No verdict: not handed in.
No file is called vector-add.cu or defines the exercise's function.</failure>
    </testcase>
    <testcase classname="dunndi" name="transpose">
      <failure message="not handed in">No verdict: not handed in.
No file is called transpose.cu or defines the exercise's function.</failure>
    </testcase>
  </testsuite>
</testsuites>
