converter_sources = files('converter.c')
converter_dependencies = []
