format_sources += files('salvage.c')
