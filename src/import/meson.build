library_sources += files('clocks.c', 'discover.c', 'import.c', 'labels.c', 'source.c', 'survey.c', 'to_store.c')
