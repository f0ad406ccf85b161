import sys

from cifarlab.pipeline.runner import main

main(*sys.argv[1:])
