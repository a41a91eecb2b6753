containers = static_library('containers', 'containers.c',
  dependencies: stb, override_options: ['b_sanitize=none'])

format_sources += files('error.c', 'file.c', 'findings.c', 'memory.c', 'quantity.c', 'staging.c',
                        'team.c', 'text.c', 'version.c', 'work.c')
format_sources += files('json.c', 'utf8.c')
