<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Homework 1">
  <testsuite name="Cole, Cy" tests="2" failures="2" errors="0" skipped="0">
    <testcase classname="Cole, Cy" name="vector-add">
      <failure message="not handed in">No verdict: not handed in.</failure>
    </testcase>
    <testcase classname="Cole, Cy" name="transpose">
      <failure message="not handed in">No verdict: not handed in.</failure>
    </testcase>
  </testsuite>
</testsuites>
