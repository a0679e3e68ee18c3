# One library for each folder. Each may use only those above it: see docs/architecture.md.

common_include = include_directories('.')

subdir('base')
subdir('model')
subdir('ptx')
subdir('sim')
subdir('sim/debugger')
subdir('harness')
subdir('judge')
subdir('learner')
subdir('classroom')
