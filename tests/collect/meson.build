stress_sources = files('stress.c') + collector_sources
executable('stress', stress_sources, dependencies: format)
executable('stress-threads', stress_sources, generated_headers, link_with: plain_format_library,
  include_directories: includes, dependencies: format_dependencies,
  override_options: collector_options, c_args: ['-g', '-fsanitize=thread'],
  link_args: '-fsanitize=thread')

collect_tests = ['api', 'crashes', 'record'] + (mpi.found() ? ['mpi'] : [])
foreach name : libdw.found() ? collect_tests + ['functions'] : ['api']
  python_tests += [['collect', files(f'test_@name@.py')[0]]]
endforeach
