python_tests += [['merge', files('test_workloads.py')[0]]]
