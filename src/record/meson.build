library_sources += files('launch.c', 'record.c', 'roster.c', 'run.c')
