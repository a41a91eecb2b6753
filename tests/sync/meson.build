python_tests += [['sync', files('test_sync.py')[0]], ['sync', files('test_real_run.py')[0]]]
