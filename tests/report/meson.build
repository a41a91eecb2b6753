python_tests += [['report', files('test_report.py')[0]],
                 ['corpus', files('test_corpus_report.py')[0]]]
