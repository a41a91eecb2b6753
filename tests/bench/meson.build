executable('make-workload', 'make_workload.c', dependencies: format, include_directories: '..')
executable('libotf2-loop', 'libotf2_loop.c', dependencies: format)
