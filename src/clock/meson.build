format_sources += files('clock.c', 'placement.c')
