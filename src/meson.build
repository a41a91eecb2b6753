# `format` reads and writes archives: all that a collector needs.
format_sources = [generated_source]
subdir('base')
subdir('otf2')
format_dependencies = [otf2, xxhash, stb, threads, libm]
format = declare_dependency(
  link_with: static_library('format', format_sources, generated_headers,
    objects: containers.extract_all_objects(recursive: false),
    include_directories: includes, dependencies: format_dependencies),
  sources: generated_headers, include_directories: includes, dependencies: format_dependencies)
