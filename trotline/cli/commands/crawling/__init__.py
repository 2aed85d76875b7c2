"""The commands that start crawls and control them.

declarations.py  declares the commands and their settings
crawl.py         `crawl`
inputs.py        reads and checks all that `crawl` is given
plan.py          decides whether `crawl` starts or resumes
copier.py        copies a running crawl's records to the output
seeds.py         gathers the seeds of `crawl` and `seed`
includes.py      warns of an --include or a --keep that can match nothing
control.py       `seed`, `pause`, `resume` and `stop`
serve.py         `up` and `worker`
demo.py          `demo`
"""
