converter_sources = files('converter.c')
converter_sources += files('journal/journal.c')
converter_dependencies = []
