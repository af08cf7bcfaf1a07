"""Files as tables, a piece at a time.

`formats` gives each file's cells, as text unless the file declares their type. `loader` sets the
pieces aside and tallies how each column is spelled. Only then is it decided what a column holds,
from all its cells in all the files, so that no sample or format has a say in it.
"""
