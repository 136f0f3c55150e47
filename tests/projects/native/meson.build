project('quietest', 'c', default_options: ['buildtype=release'])

executable('in-c', 'main.c', 'quietest.c', dependencies: dependency('argvec', version: '>=0.1'))
