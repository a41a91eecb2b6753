python_tests += [['sync', files('test_sync.py')[0]]]
