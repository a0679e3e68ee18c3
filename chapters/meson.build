# Every folder with an exercise.toml is an exercise. It gets a test program, and a module for each
# implementation that the course supplies. The runner asks for these targets by name.

# An instructor's own chapters are behind the link "private".
trees = fs.is_dir('../private/chapters') ? ['.', '../private/chapters'] : ['.']
listing = run_command(
  'find', trees, '-mindepth', '3', '-maxdepth', '3', '-name', 'exercise.toml',
  check: true,
).stdout()
manifests = ('\n' + listing).replace('\n./', '\n').strip().split('\n')

# An exercise's files need not suit a unity build.
file_by_file = ['unity=off']

# What a chapter's tests and demos share is in its folder "support".
chapter_deps = {}
foreach manifest : manifests
  chapter = fs.parent(fs.parent(manifest))
  if chapter not in chapter_deps
    shared = run_command('find', chapter, '-path', '*/support/*.cpp', check: true).stdout().split()
    library = shared == [] ? [] : static_library(chapter.replace('../private/chapters/', 'private-'), shared, dependencies: [harness_dep, codec_dep, dl_dep], override_options: file_by_file)
    chapter_deps += {chapter: declare_dependency(link_with: library, dependencies: [harness_dep, codec_dep, dl_dep])}
  endif
endforeach

exercise_ids = []
exercise_tests = {}
foreach manifest : manifests
  folder = fs.parent(manifest)
  chapter = fs.parent(folder)
  id = fs.name(folder)
  solutions = (chapter.startswith('../private') ? '../private/solutions' : '../solutions') / fs.name(chapter)
  exercise_ids += id

  fixtures = fs.is_file(folder / 'fixtures.cu') ? nvcc_object.process(folder / 'fixtures.cu') : []
  # This list is made when Meson configures, so after adding such a file, touch this one.
  helpers = run_command(
    'find', folder, '-name', '*.cpp', '!', '-name', 'test.cpp', '!', '-name', 'hidden.cpp', '!', '-name', 'demo.cpp',
    check: true,
  ).stdout().split()
  # hidden.cpp includes test.cpp, and adds the cases that only grading runs.
  foreach program : ['test', 'hidden']
    if fs.is_file(folder / program + '.cpp')
      exercise_tests += {id + '-' + program: executable(
        id + '-' + program,
        folder / program + '.cpp',
        helpers,
        fixtures,
        link_whole: harness_main,
        dependencies: chapter_deps[chapter],
        override_options: file_by_file,
      )}
    endif
  endforeach
  if fs.is_file(folder / 'demo.cpp')
    executable(id + '-demo', folder / 'demo.cpp', fixtures, link_whole: demo_main, dependencies: chapter_deps[chapter], override_options: file_by_file)
  endif

  # Headers and further sources that may go into an implementation.
  supplied = run_command(
    'find', chapter, '(', '-path', folder / '*', '-o', '-path', '*/support/*', ')',
    '(', '-name', '*.hpp', '-o', '-name', '*.cuh', '-o', '-name', '*.cu', ')',
    '!', '-name', 'starter.cu', '!', '-name', 'baseline.cu', '!', '-name', 'peer.cu', '!', '-name', 'fixtures.cu',
    check: true,
  ).stdout().split()

  sources = [
    fs.is_file(folder / 'baseline.cu') ? folder / 'baseline.cu' : folder / 'starter.cu',
    solutions / id + '.cu',
    solutions / id + '.tuned.cu',
    folder / 'peer.cu',
  ]
  foreach source : sources
    if fs.is_file(source)
      custom_target(
        output: '@0@--@1@.so'.format(id, fs.stem(source)),
        input: [source, manifest],
        depend_files: [supplied, course_description],
        command: [module_builder, '@INPUT@', '@OUTPUT@'],
        build_by_default: false,  # each command asks for those that it needs
      )
    endif
  endforeach
endforeach
