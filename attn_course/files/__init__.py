"""Reading and writing the files that people bring: text, zips and spreadsheets."""
