"""Word, Excel and PowerPoint files, old and new, OpenDocument and RTF."""
