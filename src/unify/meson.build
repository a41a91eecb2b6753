library_sources += files('groups.c', 'intern.c', 'labels.c', 'numbering.c', 'ranks.c', 'source.c',
                         'system_tree.c', 'unify.c')
