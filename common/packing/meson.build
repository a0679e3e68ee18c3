packing_library = static_library(
  'packing',
  'bundle.cpp',
  'giveaways.cpp',
  'needed_files.cpp',
  'pack.cpp',
  'student_copy.cpp',
  'submit.cpp',
  dependencies: [grading_dep, similarity_dep, toml_dep],
  override_options: unoptimised,
  build_by_default: false,
)
packing_dep = declare_dependency(link_with: packing_library, dependencies: [grading_dep, similarity_dep])
