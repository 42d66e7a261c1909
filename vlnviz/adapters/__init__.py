"""Scripts that run a lab's own DUET or HAMT on one annotation file, for `study --command`.

They run in the lab's environment, so they need only Python 3.8, and import nothing of vlnviz.
"""
