python_tests += [['salvage', files('test_salvage.py')[0]], ['salvage', files('test_damage.py')[0]]]
