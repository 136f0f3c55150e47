from setuptools import Extension, setup

setup(name="quietest", ext_modules=[Extension("quietest", ["module.c"])])
