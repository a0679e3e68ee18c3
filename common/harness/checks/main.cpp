#include "harness/checks/run_cases.hpp"

int main() { kernelcraft::run_planned_checks(); }
