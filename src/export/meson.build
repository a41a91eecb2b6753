library_sources += files('events.c', 'export.c', 'otf2.c', 'output.c', 'properties.c', 'transcode.c')
