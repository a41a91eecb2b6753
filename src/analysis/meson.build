library_sources += files('call_stack.c', 'messages.c', 'pairing.c', 'pieces.c', 'profile.c',
                         'samples.c')
