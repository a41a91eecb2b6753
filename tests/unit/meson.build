foreach name : ['quantity']
  unit_tests += [['unit', executable('test_' + name, f'test_@name@.c', dependencies: unit)]]
endforeach
