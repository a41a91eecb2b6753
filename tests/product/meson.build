executable('client', 'client.c', link_with: libweave, include_directories: '../../include')

foreach name : ['docs', 'released', 'structure']
  python_tests += [['product', files(f'test_@name@.py')[0]]]
endforeach
