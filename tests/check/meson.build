python_tests += [['check', files('test_check.py')[0]]]
