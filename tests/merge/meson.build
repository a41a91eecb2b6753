executable('random-archive', 'random_archive.c', dependencies: libotf2_events)

foreach name : ['command', 'eztrace', 'failures', 'properties', 'rules', 'store', 'time',
                'workloads']
  python_tests += [['merge', files(f'test_@name@.py')[0]]]
endforeach
python_tests += [['corpus', files('test_corpus.py')[0]]]
