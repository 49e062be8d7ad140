"""What students take home: a web page, slides as a PDF, and a worksheet."""
