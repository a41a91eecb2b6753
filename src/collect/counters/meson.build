request_sources = files('perf.c', 'request.c', have_papi ? 'papi_counters.c' : 'papi_absent.c')
shared_library('otf2-weave-counters', 'counters.c', 'sampler.c', 'stack.c', request_sources,
  dependencies: [collector, papi], override_options: collector_options,
  install: true, install_rpath: '$ORIGIN')
executable('otf2-weave-probe', 'probe.c', request_sources,
  dependencies: [collector_basics, libdl, papi], override_options: collector_options,
  install: true, install_dir: get_option('libdir'))
