import('pkgconfig').generate(name: 'otf2-weave',
  description: 'Merges, converts and queries OTF2 traces',
  libraries: ['-L${libdir}', '-lotf2-weave'])

if meson.can_run_host_binaries()
  custom_target('manual', input: 'describe.py', output: ['man1', 'otf2-weave'],
    command: [python, '-B', '@INPUT@', command, '@OUTPUT@'],
    install: true,
    install_dir: [get_option('mandir'), get_option('datadir') / 'bash-completion/completions'])
endif

documentation = get_option('datadir') / 'doc/otf2-weave'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: documentation)
install_subdir('../docs', install_dir: documentation)
