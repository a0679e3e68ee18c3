model_library = static_library(
  'model',
  'capability.cpp',
  'check.cpp',
  'estimate.cpp',
  'gate.cpp',
  'messages.cpp',
  'result.cpp',
  'sim_report.cpp',
  'stored_checks.cpp',
  dependencies: [base_dep, json_dep],
  override_options: lightly_optimised,
)
model_dep = declare_dependency(link_with: model_library, dependencies: base_dep)
