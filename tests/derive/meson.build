python_tests += [['derive', files('test_derive.py')[0]], ['derive', files('test_metrics_xml.py')[0]],
                 ['corpus', files('test_corpus_derive.py')[0]]]
