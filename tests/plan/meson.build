python_tests += [['plan', files('test_plan.py')[0]], ['corpus', files('test_public_plans.py')[0]]]
