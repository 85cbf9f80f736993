"""From files and frames to typed columns.

A file passes through the folders in this order, each handing a plain record to the next:
formats (a Sheet), layout (a Grid), columns (a Table), audit, samples (a LayeredStudy of Layers).
"""
